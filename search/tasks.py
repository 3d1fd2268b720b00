from celery import shared_task

from search.index import indexing


@shared_task
def index_item(item_id: str) -> None:
    indexing.index_slice(item_id)
