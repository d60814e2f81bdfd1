"""A link opened from another host: two network namespaces of the test's own, joined by a virtual cable."""

import sys
from ipaddress import ip_address

from orchestrator.share.store import make_share_folder
from tests.support import run, write_extension

NEAR, FAR = "192.0.2.1", "192.0.2.2"
# "$@" is the program. The far host is a process that only holds its namespace.
TWO_HOSTS = f"""set -e
unshare --net sleep 600 & far=$!
trap '"$@" share --revoke >&2; kill $far' EXIT
while [ "$(readlink /proc/$far/ns/net)" = "$(readlink /proc/$$/ns/net)" ]; do sleep 0.05; done
ip link add name near type veth peer name far netns $far
ip address add {NEAR}/24 dev near; ip link set near up; ip link set lo up
nsenter --target $far --net sh -c 'ip address add {FAR}/24 dev far; ip link set far up'
"$@" share --serve >&2
"$@" share --serve --bind {NEAR} >&2
for link in $("$@" share --list | grep -o '^http[^ ]*' | sed s/127.0.0.1/{NEAR}/); do
  nsenter --target $far --net curl --silent --noproxy '*' "$link" || echo unreachable
done
"""


def test_a_bound_link_opens_from_another_host_and_a_loopback_link_does_not(tmp_path):
    notes = write_extension(tmp_path / "notes")
    for address in ("127.0.0.1", NEAR):
        make_share_folder(notes, ip_address(address)).add({"index.html": f"at {address}\n".encode()}, "abc", "PASS")
    inside = ["unshare", "--map-root-user", "--net", "sh", "-c", TWO_HOSTS, sys.argv[0]]
    ran = run(cwd=tmp_path / "notes", through=inside, PATH="/usr/sbin:/usr/bin:/sbin:/bin")
    assert ran.out.splitlines() == ["unreachable", f"at {NEAR}"], ran.err
