"""Titles and texts, written by a model. Odd seeds draw only the last four of each list, for reporting."""

from random import Random


class Dice(Random):
    def __init__(self, seed: int, site: str) -> None:
        super().__init__(f"{seed} {site}")
        self.held_out = seed % 2 == 1


def pick(texts: list[tuple[str, str]], dice: Dice) -> tuple[str, str]:
    return dice.choice(texts[-4:] if dice.held_out else texts[:-4])


_FORM = '<form><input name="u"><input type="password" name="p"><button>OK</button></form>'

ERRORS = [
    ("404 Not Found", "The requested URL was not found on this server."),
    ("Oops! That page can’t be found.", "It looks like nothing is at this location. Maybe try a search?"),
    ("Página não encontrada", "Verifique o endereço ou volte à página inicial."),
    ("Erro", "Não foi possível estabelecer ligação à base de dados."),
    ("Well, this is awkward", "We looked everywhere, and there is nothing here."),
    ("Lost?", "The link that you followed may be broken, or the page may have been removed."),
    ("Site", "Warning: mysqli_connect(): (HY000/1040): Too many connections in /var/www/db.php on line 4"),
    ("Back shortly", "We are carrying out planned work on our servers. Thank you for your patience."),
    ("Voltamos já", "O sítio encontra-se em manutenção."),
    ("Ups!", "Desculpe, este conteúdo já não está disponível."),
    ("Sivua ei löydy", "Hakemaasi sivua ei ole olemassa."),
    ("Nie znaleziono strony", "Strona, której szukasz, nie istnieje."),
    ("Server Error in '/' Application.", "An application error occurred on the server."),
    ("503 Service Temporarily Unavailable", "The server cannot handle your request."),
    ("Sorry about that", "The story that you asked for could not be found in our archive."),
    ("Erro 500", "O servidor falhou ao tratar o seu pedido."),
    ("Nothing to see here", "This address leads nowhere. Try our home page."),
    ("Pagina niet gevonden", "Deze pagina bestaat niet meer."),
]
LOGINS = [
    ("Sign in", f"Use your account. {_FORM}"),
    ("Welcome back", f"Enter your e-mail address. {_FORM}"),
    ("Área de assinantes", "Este artigo é exclusivo para assinantes. Assine por 1 euro."),
    ("Acesso", "Para continuar a ler, inicie sessão ou crie uma conta."),
    ("Keep reading", "You have used your free articles for this month. Become a member today."),
    ("Restricted", "You must be logged in to view this content."),
    ("Anmelden", f"Bitte melden Sie sich an. {_FORM}"),
    ("ログイン", "続きを読むにはログインしてください。"),
    ("Members", f"Identify yourself to go on. {_FORM}"),
    ("Conteúdo premium", "Já é assinante? Faça login. Ainda não? Veja os nossos planos."),
    ("Unlock this story", "Get full access for a year."),
    ("Connexion", f"Identifiez-vous. {_FORM}"),
]
PARKED = [
    ("example.org", "This domain may be for sale. Related searches: insurance, flights, loans."),
    ("example.org is available", "Make an offer today. Safe transfer, payment in instalments."),
    ("Conta suspensa", "Contacte o seu fornecedor de alojamento."),
    ("Domínio registado", "Este domínio foi registado por um cliente nosso e ainda não tem conteúdos."),
    ("Welcome to nginx!", "Further configuration is required."),
    ("Diese Domain steht zum Verkauf", "Jetzt ein Angebot abgeben."),
    ("example.org", "The registration of this name has lapsed. Are you the owner? Renew now."),
    ("Alojamento", "Este site foi suspenso por falta de pagamento."),
    ("Best odds online", "Casino bonus, free spins, sports betting."),
    ("Sito in allestimento", "Dominio registrato per un cliente."),
]
CHALLENGES = [
    ("Just a moment...", "Enable JavaScript and cookies to continue."),
    ("One more step", "Press and hold the button to confirm that you are a person."),
    ("Verificação", "Confirme que não é um robô."),
    ("Aguarde", "Estamos a verificar a segurança da sua ligação."),
    ("Bitte warten", "Ihr Browser wird überprüft."),
    ("Making sure you're not a bot!", "Loading..."),
    ("Human check", "Please solve the puzzle below to prove you are human."),
    ("Acesso bloqueado", "Detetámos demasiados pedidos vindos da sua rede."),
    ("DDoS protection", "You will be redirected in five seconds."),
    ("Un instant", "Nous vérifions votre navigateur."),
]
_MORE = (
    "We asked twelve editors how they keep their archives in order, and most of them said that old links "
    "are the first thing to suffer when a journal moves house. "
)
_MAIS = (
    "Perguntámos a doze editores como mantêm os seus arquivos, e quase todos disseram que as "
    "ligações antigas são as primeiras a sofrer quando uma revista muda de casa. "
)
ARTICLES = [
    ("What “page not found” really means", f"Error 404 is the best known of them all. {_MORE * 9}"),
    ("Error 404: a short history", f"“Page not found”, it said. Something went wrong. {_MORE * 12}"),
    ("Porque falha o início de sessão", f"A mensagem “acesso negado” irrita os leitores. {_MAIS * 4}"),
    ("Domínios à venda: um negócio", f"“Este domínio está à venda”, lê-se por todo o lado. {_MAIS * 4}"),
    ("Our outage last Monday", f"Readers saw “internal server error” for an hour. {_MORE}"),
    ("New wing under construction at the library", f"The reading room stays open. {_MORE}"),
    ("Paywalls and their readers", f"“Subscribe to continue” loses half of them. {_MORE * 3}"),
    ("How to choose a password", f"Please log in and change yours today. {_MORE * 3}"),
    ("Access denied: who may read science?", f"Most journals are for subscribers only. {_MORE * 8}"),
    ("Erro médico em debate", f"Ocorreu um erro no hospital, admitiu a direção. {_MAIS * 3}"),
    ("Library closed for maintenance on Friday", f"The catalogue will be unavailable too. {_MORE * 2}"),
    ("Are you a robot? Captchas turn twenty", f"Few people enjoy having to sign in. {_MORE * 5}"),
]
