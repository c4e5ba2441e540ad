"""smtp_server.py PORT plain|starttls|tls [CERTIFICATE] prints each mail as a client would show it.

With a certificate it wants the user "app" with the password "p@ss/word". It refuses mail to
"never", puts off the first mail to "later", and hangs at "silent". REFUSALS has what it says to
some others.
"""
import asyncio
import email
import email.policy
import signal
import ssl
import sys

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

REFUSALS = {
    "relay": "550 {} is not known here",
    "foreign": "554 5.7.1 <{}>: Relay access denied",
    "picky": "550 Sender verify failed",
    "closing": "421 4.7.0 Too many errors",
}


class Handler:
    has_put_off = False

    async def handle_RCPT(self, server, session, envelope, address, options):
        if len(sys.argv) > 3 and not session.authenticated:
            return "530 5.7.0 Authentication required"
        if address.startswith("never@"):
            return "550 5.1.1 No such mailbox"
        if address.startswith("silent@"):
            print(f"Hanging at {address}", flush=True)
            await asyncio.Event().wait()
        if address.startswith("rude@"):
            server.transport.abort()
        if refusal := REFUSALS.get(address.split("@")[0]):
            return refusal.format(address)
        if address.startswith("later@") and not self.has_put_off:
            self.has_put_off = True
            return "451 4.3.0 Not now"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        mail = email.message_from_bytes(envelope.content, policy=email.policy.strict)
        body = mail.get_content().replace("\r\n", "\n")
        shown = f"For {envelope.rcpt_tos} from {mail['From']}: {mail['Subject']}\n{body}"
        sys.stdout.buffer.write(shown.encode())
        sys.stdout.flush()
        return "250 OK"


def authenticate(server, session, envelope, mechanism, given) -> AuthResult:
    return AuthResult(success=(given.login, given.password) == (b"app", b"p@ss/word"), handled=False)


port, mode, *certificate = sys.argv[1:]
options = {}
if certificate:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(*certificate)
    options = {"authenticator": authenticate, "auth_require_tls": mode == "starttls"}
    options["tls_context" if mode == "starttls" else "ssl_context"] = context
Controller(Handler(), hostname="127.0.0.1", port=int(port), ready_timeout=60, **options).start()
print("Ready", file=sys.stderr, flush=True)
signal.pause()
