// Linked into the static Linux program. Even a static glibc loads the modules that /etc/nsswitch.conf names, such as
// systemd's, and those of another glibc version can crash it. `files` and `dns` are built in, so it keeps to those.

#include <nss.h>

__attribute__((constructor)) static void use_built_in_lookups(void) {
  __nss_configure_lookup("hosts", "files dns");
  __nss_configure_lookup("passwd", "files");
}
