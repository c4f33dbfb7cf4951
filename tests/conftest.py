import ngramx
import pytest
from hypothesis import HealthCheck, settings

# So that a failed assertion in a shared check shows its values.
pytest.register_assert_rewrite("oracle", "running")

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
# For a longer search: pytest --hypothesis-profile thorough --hypothesis-seed 1
settings.register_profile(
    "thorough", settings.get_profile("quick"), derandomize=False, max_examples=2000
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    """Tests name their files as a user would, and can see all that was left behind."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def demo():
    return ngramx.demo()
