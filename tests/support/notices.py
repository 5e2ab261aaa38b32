"""A loopback webhook, and the notices' steps on one thread."""

from credstream.daemon.notices.finding import Finder
from credstream.daemon.notices.messages import MessageBuilder
from credstream.daemon.notices.sending import Sender, load_services
from credstream.runtime.settings import Settings
from credstream.store.notices import open_outbox
from tests.support.fake_servers import _HttpServer

SECRET = "made-up-secret-4c1b"
PAGE = "https://desk.example"


class Webhook(_HttpServer):
    """Takes JSON on any path. While `status` is an error, it refuses and repeats the path."""

    def __init__(self):
        super().__init__()
        self.status = 200
        self.taken = []
        self.address = f"{self.url.replace('http', 'json')}/{SECRET}"

    def handle(self, http, request):
        if (status := self.status) == 200:
            self.taken.append(request.body)
        http.answer(b"ok" if status == 200 else request.path.encode(), status)

    def texts(self):
        return [f"{each['title']}\n{each['message']}" for each in self.taken]


class Notifier:
    """What one analyst does for notices. A new one is a restart."""

    def __init__(self, store, address, *watches):
        [self.service] = load_services([address])
        receiver_id = self.service.receiver_id("made-up")
        open_outbox(store, [receiver_id])
        self.finder = Finder(store, watches)
        self.sender = Sender(
            store, self.service, receiver_id, MessageBuilder(Settings(watches=watches, page_url=PAGE))
        )

    def notify(self, at_once=False):
        self.finder.queue_notices()
        while self.sender.step(at_once=at_once):
            pass
