"""What Celery lacks: a job's row, its lease and its progress."""

QUICK_QUEUE, LONG_QUEUE = QUEUES = ("kcboard-quick", "kcboard-long")
