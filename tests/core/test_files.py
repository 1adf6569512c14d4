from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from jaxgene.core import files


def test_two_threads_can_write_into_one_folder(tmp_path):
    both = Barrier(2, timeout=30)

    def write(name):
        with files.replacing(tmp_path / name) as draft:
            draft.write_text(name)
            both.wait()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(write, "ab"))
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "a", "b": "b"}
