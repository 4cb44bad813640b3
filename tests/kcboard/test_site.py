import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command

from kcboard import data_folder, limits
from kcboard.accounts.sign_in import sign_in_path
from registry.credentials import Kind, issue, revoke_sign_in_keys

PROJECT = Path(__file__).parents[2]


def test_the_settings_and_their_documentation_agree():
    read = re.findall(r'env\.\w+\(\s*"(\w+)"', (PROJECT / "kcboard/settings.py").read_text())
    documented = re.findall(
        r"^\| `([A-Z0-9_]+)` \|", (PROJECT / "docs/server/running.md").read_text(), re.MULTILINE
    )
    assert "KCBOARD_DATA_DIR" in read
    assert sorted([*read, *limits.VARIABLES.values()]) == sorted(documented)


def test_the_migrations_match_the_models(db):
    call_command("makemigrations", "--check", "--dry-run")


def test_the_schema_is_valid_and_has_no_warnings(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")


def test_the_command_loads_neither_django_nor_celery():
    code = "import sys, kcboard.cli; print(sorted({'django', 'celery'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_the_link_signs_in_and_leaves_the_key_behind(client, owner):
    assert client.get("/").url == "/sign-in/?next=/"
    response = client.get(sign_in_path(issue(owner, Kind.SIGN_IN), "/datasets/1/"))
    assert (response.url, response["Referrer-Policy"]) == ("/datasets/1/", "no-referrer")
    assert all(name.startswith("kcboard_") for name in response.cookies)
    assert "default-src 'self';" in client.get("/")["Content-Security-Policy"]
    assert client.get("/").status_code == 200


def test_a_wrong_or_old_link_does_not_sign_in(client, owner):
    old = issue(owner, Kind.SIGN_IN)
    revoke_sign_in_keys()
    assert [client.get(sign_in_path(key)).status_code for key in (old, "wrong", "")] == [403, 403, 200]
    assert client.get("/").status_code == 302


@pytest.mark.parametrize("destination", ["https://example.org/", "//example.org", "javascript:alert(1)"])
def test_the_link_leads_only_to_this_site(client, owner, destination):
    assert client.get(sign_in_path(issue(owner, Kind.SIGN_IN), destination)).url == "/"


@pytest.mark.parametrize(("host", "status"), [("localhost:8000", 200), ("example.org", 400)])
def test_only_loopback_names_are_served(client, db, host, status):
    assert client.get("/sign-in/", headers={"Host": host}).status_code == status


def test_a_new_data_folder_is_private_and_keeps_its_own_secret_key(tmp_path):
    first, second = (data_folder.prepare(tmp_path / name) for name in "ab")
    assert first.stat().st_mode & 0o777 == 0o700
    assert data_folder.secret_key(first) == data_folder.secret_key(first) != data_folder.secret_key(second)


def test_in_a_folder_with_other_uses_only_our_part_is_closed(tmp_path):
    (tmp_path / "notes.txt").touch()
    tmp_path.chmod(0o755)
    data_folder.prepare(tmp_path)
    assert tmp_path.stat().st_mode & 0o777 == 0o755
    assert {path.stat().st_mode & 0o077 for path in tmp_path.glob("kcboard*")} == {0}


def test_an_address_without_its_slash_says_so_and_keeps_the_method(client, db):
    response = client.post("/api/datasets")
    assert (response.status_code, response.url) == (308, "/api/datasets/")
    assert "/api/datasets/" in response.json()["detail"]


@pytest.mark.parametrize(
    "setting",
    [
        "KCBOARD_MAX_UPLOAD_BYTES=2GB",
        "KCBOARD_WORKERS=1.5",
        "KCBOARD_HTTPS=ture",
        "KCBOARD_LOG_LEVEL=verbose",
        "KCBOARD_ALLOWED_HOSTS=a.example, https://b.example",
        "KCBOARD_URL=kcboard.example",
        "DATABASE_URL=user:secret@host/kcboard",
        "CELERY_BROKER_URL=rediss://127.0.0.1/0?ssl_cert_reqs=requierd",
        "CELERY_BROKER_URL=rediss://127.0.0.1/0?ssl_ca_certs=absent.pem",
        "EMAIL_URL=mail.example",
        "KCBOARD_SECRET_KEY_FILE=absent",
    ],
)
def test_a_mistyped_setting_is_refused_by_name(setting, monkeypatch):
    name, value = setting.split("=", 1)
    monkeypatch.setenv(name, value)
    with pytest.raises(ImproperlyConfigured, match=name) as refusal:
        runpy.run_path(str(PROJECT / "kcboard/settings.py"))
    assert value not in str(refusal.value)
