# A stand-in for the fund's client. It accepts any password but an empty one.
test -n "$SITE_PASSWORD" && echo "Signed in to $1"
