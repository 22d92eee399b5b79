INBOX = "/srv/inbox"
