# Helm discards a post-renderer's standard error, so diagnostics go to the file FITOUT_LOG, or else to the terminal.
if [ -n "${FITOUT_LOG:-}" ]; then
  exec 2>>"$FITOUT_LOG"
elif (: >/dev/tty) 2>/dev/null; then
  exec 2>/dev/tty
fi
exec fitout render - "$@"
