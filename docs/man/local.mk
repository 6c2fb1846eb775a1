nodist_man_MANS = docs/man/signalbox.1
dist_man_MANS = docs/man/signalbox-policy.5
EXTRA_DIST += docs/man/signalbox.1.in
CLEANFILES += docs/man/signalbox.1

docs/man/signalbox.1: docs/man/signalbox.1.in scripts/man-page.sh signalbox$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) docs/man && \
	    $(SHELL) $(srcdir)/scripts/man-page.sh ./signalbox$(EXEEXT) $(srcdir)/docs/man/signalbox.1.in >$@.new && \
	    mv $@.new $@
