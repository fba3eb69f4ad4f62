"""An SMTP server on loopback that insists on STARTTLS and a password.

Prints its port, then each message as a line of JSON, as Python's email parser reads it.
"""

import asyncio
import email
import email.policy
import json
import ssl
import sys

from aiosmtpd.smtp import SMTP, AuthResult

certificate, key, password = sys.argv[1:]


class Printer:
    async def handle_DATA(self, _server, _session, envelope):
        message = email.message_from_bytes(
            envelope.content, policy=email.policy.default
        )
        body = message.get_body()
        seen = {
            "to": envelope.rcpt_tos,
            "headers": {name.lower(): str(value) for name, value in message.items()},
            "type": body.get_content_type(),
            "text": body.get_content(),
        }
        print(json.dumps(seen), flush=True)
        return "250 OK"


def authenticate(_server, _session, _envelope, _mechanism, given):
    return AuthResult(success=given.password == password.encode(), handled=False)


async def main():
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(certificate, key)
    server = await asyncio.get_running_loop().create_server(
        lambda: SMTP(
            Printer(),
            hostname="localhost",
            tls_context=tls,
            require_starttls=True,
            auth_required=True,
            authenticator=authenticate,
        ),
        "127.0.0.1",
    )
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


asyncio.run(main())
