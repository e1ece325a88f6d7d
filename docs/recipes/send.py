"""Email reports/weekly.pdf, under the subject that is given."""

import os
import smtplib
import ssl
import sys
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from pathlib import Path

pdf = Path("reports/weekly.pdf")
message = EmailMessage()
message["Subject"] = sys.argv[1]
message["From"] = os.environ["MAIL_FROM"]
message["To"] = os.environ["MAIL_TO"]
message["Date"] = formatdate(localtime=True)
message["Message-ID"] = make_msgid(domain=message["From"].addresses[0].domain)
message.set_content("This week's report is attached.")
message.add_attachment(pdf.read_bytes(), "application", "pdf", filename=pdf.name)

# A GitHub secret that was never set arrives as an empty string.
host = os.environ.get("SMTP_HOST") or sys.exit("send.py: SMTP_HOST is not set.")
with smtplib.SMTP(host, int(os.environ.get("SMTP_PORT") or 587)) as server:
    if os.environ.get("SMTP_USER"):
        server.starttls(context=ssl.create_default_context())
        server.login(os.environ["SMTP_USER"], os.environ["SMTP_PASSWORD"])
    server.send_message(message)
