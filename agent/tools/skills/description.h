/* What a skill says about itself. */
#ifndef AGENT_TOOLS_SKILLS_DESCRIPTION_H
#define AGENT_TOOLS_SKILLS_DESCRIPTION_H

/*
 * Each takes the start of a file and returns one new line of at most 1 KiB, perhaps empty. For
 * Markdown it is the front matter's description, else the first paragraph, else the first heading.
 * For a script it is the opening docstring or comment.
 */
char *skill_describe_markdown(const char *text);
char *skill_describe_script(const char *text);

#endif
