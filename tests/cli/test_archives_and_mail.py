"""Evidence that comes as an archive, as saved mail, or through a terminal or a forum."""
import email.policy
import io
import lzma
import quopri
import tarfile
import textwrap
import zipfile
from email.message import EmailMessage

from harness import FolderTest, gresly, gresly_json, write_files

FILES = {
    "slurm.conf": "SlurmctldHost=head\nSelectType=select/cons_tres\nGresTypes=gpu\n"
                  "NodeName=gpu01 Sockets=2 CoresPerSocket=16 ThreadsPerCore=1 RealMemory=512000 State=UNKNOWN "
                  "Gres=gpu:a100:2\nPartitionName=main Nodes=gpu01 Default=YES\n",
    "gres.conf": "NodeName=gpu1 Name=gpu Type=a100 File=/dev/nvidia[0-1]\n",
}
BODY = "Hello, our node won\u2019t come up.\n\n" + "".join(f"$ cat {name}\n{text}" for name, text in FILES.items())
FAULT = ["gres-conf-misses-node"]


def tar_of(files, mode="w", links=()):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode) as archive:
        for name, content in files.items():
            data = content if isinstance(content, bytes) else content.encode()
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
        for name, target in links:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = tarfile.SYMTYPE, str(target)
            archive.addfile(member)
    return packed.getvalue()


def zip_of(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def mail(text, attachments=(), **how):
    message = EmailMessage(policy=email.policy.SMTP)
    message["From"], message["To"], message["Subject"] = "user@example.org", "help@example.org", "GPU node"
    message.set_content(text, **how)
    for name, content in attachments:
        message.add_attachment(content, maintype="application", subtype="octet-stream", filename=name)
    return message.as_bytes()


class Sent(FolderTest):
    def faults(self, name, content):
        write_files(self.folder, {name: content})
        report = gresly_json("check", "--slurm", "24.11", name, cwd=self.folder)
        return [found["rule"] for found in report["findings"] if found["severity"] != "note"]

    def test_archives(self):
        inside = {f"ticket/{name}": text for name, text in FILES.items()}
        forms = {"a.tar": tar_of(FILES), "a.tgz": tar_of(inside, "w:gz"), "a.tar.xz": tar_of(inside, "w:xz"),
                 "a.tar.bz2": tar_of(inside, "w:bz2"), "a.zip": zip_of({**inside, "__MACOSX/ticket/._gres.conf": "x"}),
                 "nested.zip": zip_of({"a.tgz": tar_of(FILES, "w:gz")}), "paste.txt.xz": lzma.compress(BODY.encode())}
        for name, content in forms.items():
            with self.subTest(name):
                self.assertEqual(self.faults(name, content), FAULT)

    def test_an_archive_is_never_unpacked_on_disk_or_changed(self):
        write_files(self.folder, {"outside.conf": FILES["gres.conf"]})
        packed = tar_of({"slurm.conf": FILES["slurm.conf"], "../escaped.txt": "text"},
                        links=[("gres.conf", self.folder / "outside.conf")])
        self.assertEqual(self.faults("in/a.tar", packed), [])
        write_files(self.folder, {"in/a.tar": tar_of(FILES)})
        gresly("check", "--fix", "--slurm", "24.11", "in/a.tar", cwd=self.folder)
        self.assertEqual(sorted(path.name for path in self.folder.rglob("*")), ["a.tar", "in", "outside.conf"])
        self.assertEqual((self.folder / "in/a.tar").read_bytes(), tar_of(FILES))

    def test_what_cannot_be_unpacked_is_named(self):
        deep = FILES
        for _ in range(6):
            deep = {"a.zip": zip_of(deep)}
        for name, content, cause in (("bomb.tar.xz", tar_of({"a.log": b"a\n" * 20_000_000}, "w:xz"),
                                      "expands more than"),
                                     ("deep.zip", deep["a.zip"], "packed more than"),
                                     ("cut.tgz", tar_of(FILES, "w:gz")[:150], "cut.tgz")):
            with self.subTest(name):
                write_files(self.folder, {name: content})
                done = gresly("check", name, cwd=self.folder)
                self.assertEqual(done.returncode, 2)
                self.assertIn(cause, done.stderr)

    def test_mail(self):
        printable = mail(BODY, cte="quoted-printable")
        flowed = "".join(" \n".join(textwrap.wrap(line, 60)) + "\n" for line in BODY.splitlines())
        forms = {
            "printable.eml": printable,
            "base64.eml": mail(BODY, cte="base64"),
            "windows.eml": mail(BODY, cte="quoted-printable", charset="cp1252"),
            "html.eml": mail("<html><body>" + "".join(f"<div>{line}</div>" for line in BODY.splitlines()),
                             subtype="html", cte="quoted-printable"),
            "flowed.eml": mail(flowed, cte="8bit", params={"format": "flowed"}),
            "attached.eml": mail("See the files.", [(name, text.encode()) for name, text in FILES.items()]),
            "packed.eml": mail("See the archive.", [("a.zip", zip_of(FILES))]),
            "inbox.mbox": b"From user@example.org Mon Jan  6 10:00:00 2025\n" + printable.replace(b"\r", b""),
            "apple.emlx": b"%d\n%s<?xml version='1.0'?><plist/>\n" % (len(printable), printable),
            "body-only.txt": quopri.encodestring(BODY.encode()),
        }
        for name, content in forms.items():
            with self.subTest(name):
                self.assertEqual(self.faults(name, content), FAULT)

    def test_a_value_that_looks_encoded_stays(self):
        write_files(self.folder, {"post.txt":
                                  "This fails:\n\n$ sbatch --job-name=3DUNet --mem=20G --gres=gpu:1 --gpus=a:1 "
                                  "job.sh\n"})
        self.assertIn("--job-name=3DUNet --mem=20G", gresly("check", "--slurm", "24.11", self.folder).stdout)

    def test_wrapped_and_escaped_text_gives_what_the_plain_text_gives(self):
        for text, expected in ((BODY, FAULT), (BODY.replace("=gpu1 ", "=gpu01 "), [])):
            forms = {f"wrapped at {width}": "".join(line[at:at + width] + "\n" for line in text.splitlines()
                                                    for at in range(0, len(line) or 1, width)) for width in (80, 100)}
            forms["Markdown"] = "".join("\\" + letter if letter in "[]_*" else letter for letter in text)
            for name, form in forms.items():
                with self.subTest(name, expected=expected):
                    self.assertEqual(self.faults("post.txt", form), expected)

    def test_the_error_at_the_end_of_a_long_progress_bar(self):
        bar = "".join(f"\rEpoch 1: {step % 100}%|####      | {step}/400000 [00:01<10:00, 9.5it/s]"
                      for step in range(400_000))
        write_files(self.folder, {"slurm-7.out":
                                  f"Starting\n{bar}\nRuntimeError: CUDA error: invalid device ordinal\n"})
        self.assertIn("invalid device ordinal", gresly("check", self.folder).stdout)
