# Builds the report and emails its PDF, even when a gate has failed.
# Keep it beside weekly.toml and send.py.
cd "$(dirname "$0")" || exit 1
mkreport weekly.toml --quiet
status=$?
case $status in
    0) python3 send.py "Weekly price model" || exit 1 ;;
    3) python3 send.py "Weekly price model: a gate failed" || exit 1 ;;
esac
exit $status
