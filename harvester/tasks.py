from celery import shared_task

from harvester.crawling import engine, hosts


@shared_task
def harvest(item_id: str) -> None:
    """The id only says why we were woken: a slice takes up every harvest that is due."""
    engine.run_slice()
    hosts.forget_quiet_hosts()
