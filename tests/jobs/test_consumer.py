import redis

from tests.processes import wait_for


def test_a_worker_outlives_a_broker_that_fails_at_each_step_of_connecting(laptop, redis_url):
    laptop.environment |= {"CELERY_BROKER_URL": redis_url, "KCBOARD_WORKERS": "0"}
    broker = redis.Redis.from_url(redis_url)
    broker.config_set("maxclients", 2)
    worker = laptop.spawn("celery", "-A", "kcboard", "worker")

    def listens():
        assert worker.poll() is None, laptop.output.read_text()
        # Each refusal makes room for one more of the worker's connections.
        broker.config_set("maxclients", 2 + broker.info("stats")["rejected_connections"])
        return any(client["cmd"] == "brpop" for client in broker.client_list())

    wait_for(listens)
    assert broker.info("stats")["rejected_connections"]
