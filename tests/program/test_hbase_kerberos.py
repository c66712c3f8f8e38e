"""An HBase that takes only Kerberos, and a real KDC."""

import subprocess
import time

import pytest
from hbase_tools import numbers, run_folder, table

pytestmark = pytest.mark.needs("hbase-secure")

CONFIGURATION = run_folder("hbase-secure") / "conf"
KEYTAB = CONFIGURATION / "user.keytab"
TABLE = table("t", "k int, v string", ":key#b,cf:v", "test_secure")


@pytest.fixture
def secure(osmia):
    osmia.environment |= {
        "HBASE_CONF_DIR": str(CONFIGURATION),
        "KRB5_CONFIG": str(CONFIGURATION / "krb5.conf"),
        "KRB5CCNAME": f"FILE:{osmia.folder}/tickets",
    }
    return osmia


def with_keytab(principal):
    return f"SET hbase.client.keytab.file={KEYTAB}; SET hbase.client.keytab.principal={principal};"


@pytest.mark.parametrize("protection", ["authentication", "integrity", "privacy"])
def test_each_protection_with_a_ticket_cache(secure, protection):
    subprocess.run(["kinit", "-kt", KEYTAB, "user"], env=secure.environment, check=True)
    script = f"SET hbase.rpc.protection={protection}; {TABLE}"
    script += f"INSERT INTO t SELECT n, repeat('{protection}', 10) FROM {numbers(3000)};"
    assert secure.rows(script + "SELECT count(*), min(v) FROM t") == [f"3000\t{protection * 10}"]


def test_a_keytab_renews_its_ticket(secure):
    with secure.start("-S") as process:
        # Another protection takes new connections, by when the first ticket has run out.
        for protection in ("authentication", "privacy"):
            process.stdin.write(f"{with_keytab('brief')} SET hbase.rpc.protection={protection};")
            process.stdin.write(f"DROP TABLE t; {TABLE} SELECT count(*) FROM t WHERE k < 0;\n")
            process.stdin.flush()
            assert process.stdout.readline() == "0\n", process.stderr.read()
            time.sleep(3.5 if protection == "authentication" else 0)
        process.stdin.close()
        assert process.wait() == 0


def test_a_refusal_says_what_to_do(secure):
    assert "run kinit" in secure.error(TABLE)
    assert "nobody" in secure.error(with_keytab("nobody") + TABLE)
    assert "HBASE_CONF_DIR" in secure.error(f"SET hbase.security.authentication=simple; {TABLE}")
