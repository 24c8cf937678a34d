import pytest

from card_envs import CardEnvsError
from card_envs.storage import checksums

BLANK = checksums.BLANK.encode()


def test_every_flipped_bit_is_refused_unless_it_spoils_only_the_label():
    data = checksums.sealed(b"header" + BLANK + b"contents")
    passed = set()
    for bit in range(8 * len(data)):
        copy = bytearray(data)
        copy[bit // 8] ^= 1 << bit % 8
        try:
            checksums.verify(bytes(copy))
            passed.add(bit // 8)
        except CardEnvsError:
            pass
    assert bytes(data[place] for place in sorted(passed)) == b"card-envs-sha256:"


@pytest.mark.parametrize("before", [0, 2**20 - 5, 2**20, 2**21 + 7])
def test_a_large_file_is_sealed_wherever_its_blank_lies(tmp_path, before):
    path, data = tmp_path / "large", b"x" * before + BLANK + b"y" * 2**20
    path.write_bytes(data)
    checksums.seal_file(path)
    assert path.read_bytes() == checksums.sealed(data) != data
    checksums.verify_file(path)
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(CardEnvsError, match="damaged or cut short"):
        checksums.verify_file(path)
