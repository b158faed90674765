"""Whether a downloaded file is what it should be, and whole, judged by its content."""

from politespiders.readers.checks.files import check_file
from politespiders.readers.checks.texts import is_html
from politespiders.readers.checks.verdicts import Checked

__all__ = ["Checked", "check_file", "is_html"]
