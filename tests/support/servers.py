"""Real FTP, S3 and Cloud Storage servers on loopback, with made-up logins."""

import os
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import requests

from tests.support.job import ENVIRONMENT, until

PASSWORD = "pass/word#of@the-store"
# No cloud library may look for the user's own login, on disk or at a metadata address.
OFFLINE = {name: value for name, value in ENVIRONMENT.items() if not name.startswith(("AWS_", "GOOGLE_", "SHUB_"))} | {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "CLOUDSDK_CONFIG": os.devnull,
    "NO_GCE_CHECK": "true",
}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


class Server:
    def start(self, argv, **options):
        options = {"env": OFFLINE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | options
        self.process = subprocess.Popen(list(map(str, argv)), **options)
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = requests.Session()
        self.http.trust_env = False
        until(self._listens, 120)

    def _listens(self):
        assert self.process.poll() is None, "the server has ended"
        with socket.socket() as client:
            return not client.connect_ex(("127.0.0.1", self.port))

    def close(self):
        self.http.close()
        self.process.kill()
        self.process.wait()


class Ftp(Server):
    """Its user `reader` may not write. While a file named `stall` or `refuse` is in the root, uploads do so."""

    settings = environment = {}

    def __init__(self, root):
        self.root, self.port = root, free_port()
        root.mkdir()
        self.start([sys.executable, Path(__file__).with_name("ftp_server.py"), root, self.port, PASSWORD])

    def uri(self, path, user="writer", password=PASSWORD):
        return f"ftp://{user}:{quote(password, safe='')}@127.0.0.1:{self.port}/{path}"

    def shown(self, path):
        return f"ftp://127.0.0.1:{self.port}/{path}"

    def files(self, folder):
        return {path.name: path.read_bytes() for path in (self.root / folder).iterdir() if path.is_file()}


class S3(Server):
    environment = {}

    def __init__(self):
        self.port = free_port()
        self.start([sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", self.port])
        self.settings = {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": "made-up",
            "AWS_SECRET_ACCESS_KEY": PASSWORD,
        }
        self.http.headers["Authorization"] = "AWS4-HMAC-SHA256 Credential=made-up/20200101/us-east-1/s3/aws4_request"
        self.http.put(f"{self.url}/bucket").raise_for_status()

    def uri(self, path):
        return f"s3://bucket/{path}"

    shown = uri

    def files(self, folder):
        from lxml import etree

        listing = etree.fromstring(self.http.get(f"{self.url}/bucket?list-type=2&prefix={folder}/").content)
        keys = [key.text for key in listing.iter("{*}Key")]
        return {key[len(folder) + 1 :]: self.http.get(f"{self.url}/bucket/{quote(key)}").content for key in keys}


class Gcs(Server):
    settings = {"GCS_PROJECT_ID": "made-up"}

    def __init__(self, home):
        self.port = free_port()
        words = ("start", "-H", "127.0.0.1", "--port", self.port, "--default-bucket", "bucket", "-M")
        self.start([sys.executable, "-m", "gcp_storage_emulator", *words], cwd=home)
        here = f"127.0.0.1:{self.port}"
        self.environment = {"STORAGE_EMULATOR_HOST": self.url, "GCE_METADATA_HOST": here, "GCE_METADATA_IP": here}

    def uri(self, path):
        return f"gs://bucket/{path}"

    shown = uri

    def files(self, folder):
        objects = "storage/v1/b/bucket/o"
        names = [item["name"] for item in self.http.get(f"{self.url}/{objects}?prefix={folder}/").json()["items"]]
        return {
            name[len(folder) + 1 :]: self.http.get(f"{self.url}/download/{objects}/{quote(name, '')}?alt=media").content
            for name in names
        }
