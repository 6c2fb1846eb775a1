/* What is known about the system and the home folder, as lists of places (places.h). */
#ifndef AGENT_CONTAIN_REACH_TABLES_H
#define AGENT_CONTAIN_REACH_TABLES_H

/* The system: read whole; only what every user may read; exceptions from that; not at all. */
extern const char system_folders[], public_folders[], public_exceptions[], private_folders[];

/* They hold many programs' files, so nothing that is discovered opens one whole. */
extern const char broad_folders[];

extern const char toolchains[], persons_caches[], harmless_settings[];

/* Where clients keep skills, each of which may be a link; and the plugins that bring more. */
extern const char skill_folders[], plugin_caches[];

/* Variables that list folders in which compilers and interpreters search. */
extern const char search_variables[];

/* What belongs to the programs of a folder `bin`, beside it. */
extern const char installation_parts[];

/* Settings that may hold a credential among harmless lines. */
extern const char mixed_settings[];

/* What tools look for in each folder above a project. The second kind may hold a credential. */
extern const char inherited_settings[], inherited_mixed_settings[];

/* What a shell runs as it starts; and what else runs without being asked for. */
extern const char shell_start_files[], other_start_files[];

#endif
