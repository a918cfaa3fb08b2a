"""`gresly collect` through real ClusterShell, ssh and sshd, on the loopback of a private network namespace.

Every host is one address of the one sshd, whose forced command picks that host's configuration.
"""
import json
import os
import subprocess

from harness import GRESLY, FolderTest, gresly_json, write_files

HOSTS = [f"n{number:02}" for number in range(1, 51)]
DIFFERS, HANGS = "n17", "n33"
SLURM_CONF = """ClusterName=lab
SlurmctldHost=head
SelectType=select/cons_tres
GresTypes=gpu
NodeName=n[01-50] CPUs=1 Gres=gpu:4
PartitionName=all Nodes=ALL Default=YES
"""
# The first process of the namespaces: when it ends, the kernel ends sshd and the hanging login.
RUN = """
ip link set lo up && hostname head && mount -t tmpfs run /run && mkdir /run/sshd || exit
ssh-keygen -q -t ed25519 -N '' -f host_key && ssh-keygen -q -t ed25519 -N '' -f user_key || exit
echo "lab $(cat host_key.pub)" >known_hosts
/usr/sbin/sshd -f "$PWD/sshd_config" -E "$PWD/sshd.log" || exit
for _ in $(seq 300); do ssh -F ssh_config n01 true 2>/dev/null && break; sleep 0.1; done
"$0" collect --timeout 25 -w 'n[01-50],dead' through-clush 2>clush.err &
"$0" collect --timeout 25 -w n01,n17,n33,dead --remote-shell 'ssh -F ssh_config' through-ssh 2>ssh.err
wait
"""


class Fleet(FolderTest):
    def lay_out(self):
        here = self.folder
        files = {
            "sshd_config": f"HostKey {here}/host_key\nAuthorizedKeysFile {here}/user_key.pub\nStrictModes no\n"
                           f"AddressFamily inet\nMaxStartups 200\nPidFile none\nKexAlgorithms curve25519-sha256\n"
                           f"UsePAM no\nForceCommand sh {here}/login\n",
            "ssh_config": "".join(f"Host {host}\n HostName 127.0.2.{int(host[1:])}\n" for host in HOSTS) +
                          f"Host dead\n HostName 127.0.2.99\n Port 9\nHost *\n IdentityFile {here}/user_key\n"
                          f" UserKnownHostsFile {here}/known_hosts\n HostKeyAlias lab\n",
            "clustershell/clush.conf": f"[Main]\nssh_options: -F {here}/ssh_config\n",
            "login": f'set -- $SSH_CONNECTION\nhost=$(printf n%02d "${{3##*.}}")\necho "Welcome to $host"\n'
                     f'[ $host = {HANGS} ] && exec sleep 600\n'
                     f'SLURM_CONF={here}/etc/$host/slurm.conf PATH=/usr/bin:/bin exec $SSH_ORIGINAL_COMMAND\n',
        }
        for host in (*HOSTS, "head"):
            last = 2 if host == DIFFERS else 3
            files[f"etc/{host}/slurm.conf"] = SLURM_CONF
            files[f"etc/{host}/gres.conf"] = f"Name=gpu File=/dev/nvidia[0-{last}]\r\n# caf".encode() + b"\xe9"
        write_files(here, files)

    def test_one_host_differs_and_one_hangs(self):
        self.lay_out()
        done = subprocess.run(
            ["unshare", "--net", "--uts", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc",
             "sh", "-c", RUN, GRESLY],
            env={**os.environ, "XDG_CONFIG_HOME": str(self.folder), "SLURM_CONF": f"{self.folder}/etc/head/slurm.conf"},
            cwd=self.folder, capture_output=True, text=True, timeout=300)
        self.assertEqual(done.returncode, 0, done.stderr)
        for way, asked in (("clush", HOSTS), ("ssh", ["n01", DIFFERS])):
            with self.subTest(way):
                said, hosts = (self.folder / f"{way}.err").read_text(), self.folder / f"through-{way}/hosts"
                self.assertIn(f"left out {HANGS}: no answer within 25 s", said)
                self.assertRegex(said, "left out dead: .*Connection refused")
                self.assertEqual({path.name for path in hosts.iterdir()}, {*asked, "head"} - {HANGS}, said)
                self.assertEqual((hosts / "n01/gres.conf").read_bytes(),
                                 (self.folder / "etc/n01/gres.conf").read_bytes())
                findings = gresly_json("check", "--slurm", "24.11", hosts.parent)["findings"]
                self.assertEqual([(each["nodes"], each["at"][0]["file"]) for each in findings
                                  if each["severity"] != "note"],
                                 [(DIFFERS, str(hosts / DIFFERS / "gres.conf"))], json.dumps(findings, indent=1))
        self.assertIn("25 of 51 done", (self.folder / "clush.err").read_text())
