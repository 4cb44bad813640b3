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


def test_cancelling_what_has_just_ended_says_so(signed_in, importing, run_jobs):
    def is_too_late(address):
        return "nothing was stopped" in signed_in.post(address, follow=True).text

    run_jobs(most=1)
    board = f"/datasets/{importing.pk}/"
    assert is_too_late(f"{board}cancel/{importing.job_id}/")
    assert [is_too_late(f"{board}cancel/") for _ in range(2)] == [False, True]
    study = signed_in.post(f"{board}elo/").url
    assert [is_too_late(f"{study}stop/") for _ in range(2)] == [False, True]
