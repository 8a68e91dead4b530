import pytest

from tests.durability.interrupted import DAMAGED, kill_during_migration, kill_during_rescoring


@pytest.mark.parametrize("kill_during", [kill_during_migration, kill_during_rescoring])
def test_a_kill_at_any_moment_leaves_all_of_the_change_or_none(tmp_path, kill_during):
    assert kill_during(tmp_path, 5)[DAMAGED] == 0
