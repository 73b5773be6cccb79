import pytest

from harness.cases import find_cases


@pytest.mark.parametrize("case", find_cases("aks-pool", "azure"), ids=str)
def test_case(run_case, case):
    run_case(case, "--controllers", "aks-pool")
