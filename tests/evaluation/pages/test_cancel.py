from evaluation.datasets import uploads
from jobs.models import Job


def test_fits_are_cancelled_from_the_board_and_run_again(client, owner, run_jobs):
    client.force_login(owner)
    board = f"/datasets/{uploads.load_demo(owner).pk}/"
    run_jobs(most=2)
    assert f'action="{board}cancel/"' in client.get(board).text
    assert client.post(f"{board}cancel/", {"next": "//elsewhere.invalid/"}).url == board
    page = client.get(board).text
    assert "Run again" in page
    assert "Could not fit" not in page
    assert Job.objects.filter(state="done").count() == 2
    client.post(f"{board}retry/")
    assert not Job.objects.filter(state="cancelled").exists()
