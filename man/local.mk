nodist_man_MANS = man/signalbox.1
dist_man_MANS = man/signalbox-policy.5
EXTRA_DIST += man/signalbox.1.in
CLEANFILES += man/signalbox.1

man/signalbox.1: man/signalbox.1.in scripts/man-page.sh signalbox$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) man && \
	    $(SHELL) $(srcdir)/scripts/man-page.sh ./signalbox$(EXEEXT) $(srcdir)/man/signalbox.1.in >$@.new && \
	    mv $@.new $@
