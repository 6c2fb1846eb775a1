#include "agent/tools/files/observer.h"

#include "lib/text.h"

const struct file_observer *
observer_find(const struct agent *agent, const struct job *job)
{
	const char *tag = json_get_text(job_message(job), "tag");
	const struct file_observer *observer;

	LIST_FOREACH(observer, &agent->file_observers, link)
		if (text_equal(observer->tag, tag))
			break;
	return observer;
}
