"""Old Office files and metafiles, through a real LibreOffice."""

from helpers import run, table
from test_documents import check_more


def test_they_are_read_and_give_the_same_pictures_every_time():
    check_more("office")
    run(documents=True, output="again")
    assert table(output="again") == table()
