# Debian's zsh looks in vendor-completions instead, so these can be set on make's command line.
bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions
fishcompletiondir = $(datadir)/fish/vendor_completions.d
userunitdir = $(prefix)/lib/systemd/user

dist_pkgdata_DATA = conf/policy.yaml conf/policy-cautious.yaml conf/policy-strict.yaml \
	conf/policy-trusting.yaml
# Where the manual's link to it leads.
docconfdir = $(docdir)/conf
dist_docconf_DATA = conf/signalbox.yaml
USER_UNITS = signalbox.service signalbox-agent@.service

# Each shell wants its own file name, and a unit holds the prefix that `make install` was given.
install-conf:
	$(MKDIR_P) "$(DESTDIR)$(bashcompletiondir)" "$(DESTDIR)$(zshcompletiondir)" \
	    "$(DESTDIR)$(fishcompletiondir)" "$(DESTDIR)$(userunitdir)"
	$(INSTALL_DATA) $(srcdir)/conf/completions/signalbox.bash "$(DESTDIR)$(bashcompletiondir)/signalbox"
	$(INSTALL_DATA) $(srcdir)/conf/completions/signalbox.zsh "$(DESTDIR)$(zshcompletiondir)/_signalbox"
	$(INSTALL_DATA) $(srcdir)/conf/completions/signalbox.fish "$(DESTDIR)$(fishcompletiondir)"
	for unit in $(USER_UNITS); do \
	    sed 's|[@]bindir@|$(bindir)|' $(srcdir)/conf/$$unit.in >"$(DESTDIR)$(userunitdir)/$$unit" && \
	    chmod 644 "$(DESTDIR)$(userunitdir)/$$unit" || exit; \
	done

uninstall-conf:
	rm -f "$(DESTDIR)$(bashcompletiondir)/signalbox" "$(DESTDIR)$(zshcompletiondir)/_signalbox" \
	    "$(DESTDIR)$(fishcompletiondir)/signalbox.fish"
	for unit in $(USER_UNITS); do rm -f "$(DESTDIR)$(userunitdir)/$$unit"; done
