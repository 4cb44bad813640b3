import threading
from concurrent.futures import ThreadPoolExecutor

from kombu import Connection

from jobs.folder_transport import Transport


def channel(folder):
    return Connection("localhost", transport=Transport, transport_options={"folder": folder}).channel()


def put(sender, number):
    sender.basic_publish(sender.prepare_message(str(number)), "", "work")


def test_racing_workers_get_each_message_once(tmp_path):
    all_sent = threading.Event()

    def receive():
        receiver, numbers = channel(tmp_path), []
        while True:
            is_last_look = all_sent.is_set()
            if message := receiver.basic_get("work", no_ack=True):
                numbers.append(int(message.body))
            elif is_last_look:
                return numbers

    with ThreadPoolExecutor() as pool:
        receivers = [pool.submit(receive) for _ in range(3)]
        try:
            sender = channel(tmp_path)
            for number in range(200):
                put(sender, number)
        finally:
            all_sent.set()
    assert sorted(number for receiver in receivers for number in receiver.result()) == list(range(200))


def test_a_damaged_message_is_dropped(tmp_path):
    (tmp_path / "0-0.work").touch()
    put(channel(tmp_path), 7)
    assert int(channel(tmp_path).basic_get("work", no_ack=True).body) == 7
    assert not list(tmp_path.iterdir())
