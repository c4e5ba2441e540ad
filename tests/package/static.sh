#!/usr/bin/env bash
# static.sh PROGRAM: the static sample works alone in an empty root folder.
built=$(realpath "$1")
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"
require curl
PATH=$PATH:/usr/sbin

mkdir -m 755 root
mkdir -m 777 root/var
install "$built" root/app
# Where it can, the program runs as a user who may write only in /var.
enter=(chroot --userspec=65534:65534 root)
"${enter[@]}" /app --version >/dev/null 2>&1 || enter=(unshare --map-root-user chroot root)
if ! "${enter[@]:0:${#enter[@]}-1}" / true 2>/dev/null; then
    echo "Skipped, because this machine allows neither chroot nor unshare" >&2
    exit 77
fi
app=("${enter[@]}" /app)
export SF_DATA_DIR=/var/lib/app SF_LISTEN=127.0.0.1:0 SF_TLS_CERT=self-signed

quietly "${app[@]}" --help
quietly "${app[@]}" routes
quietly "${app[@]}" check
[[ $(find root | sort) == $'root\nroot/app\nroot/var' ]] || fail "commands left files: $(find root)"

SF_TLS_CERT="" SF_TRANSPORT=civetweb refuses SF_WITH_CIVETWEB "${app[@]}"
SF_DATABASE_URL=postgresql:///app refuses SF_WITH_POSTGRESQL "${app[@]}"
SF_MAIL_URL=smtp://127.0.0.1:1 SF_MAIL_FROM=app@example.com refuses SF_WITH_SMTP "${app[@]}"
SF_DATA_DIR=/app/data refuses "cannot unpack the catalogues in /app/data" "${app[@]}"

starts=()
for user in ada bob eve; do
    "${app[@]}" user add $user@example.com <<<"a-long-enough-password" >$user.log 2>&1 &
    starts+=($!)
done
for start in "${starts[@]}"; do wait "$start" || fail "a parallel start said: $(cat ./*.log)"; done

: >served
RATE_LIMIT_PING_POINTS=1 RATE_LIMIT_PING_DURATION=1h "${app[@]}" >>served 2>&1 &
server=$!
until url=$(grep -om1 'https://127.0.0.1:[1-9][0-9]*' served); do
    kill -0 "$server" || fail "it did not start: $(<served)"
    sleep 0.05
done
[[ -z $(find root -name '*locale*') ]] || fail "catalogues were left: $(find root)"

call=(curl -si --noproxy '*' --max-time 60 --cacert root/var/lib/app/self-signed.pem -b jar -c jar)
has "$("${call[@]}" "$url/api/ping")" " 200 "
refusal=$("${call[@]}" -H "Accept-Language: de" "$url/api/ping")
has "$refusal" " 429 "
has "$refusal" "Zu viele Anfragen."
has "$("${call[@]}" -H "Accept-Language: pl" "$url/api/ping")" "Zbyt wiele żądań."

has "$("${call[@]}" "$url/api/login" -d email=ada@example.com -d password=a-long-enough-password)" " 200 "
seq 100000 >numbers.txt
has "$("${call[@]}" -T numbers.txt "$url/api/files/numbers.txt")" " 201 "
"${call[@]}" --no-include "$url/api/files/numbers.txt" | cmp - numbers.txt

kill "$server"
wait "$server"
server=
