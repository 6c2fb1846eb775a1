/* signalbox.yaml. */
#ifndef CLI_ARGS_CONFIG_FILE_H
#define CLI_ARGS_CONFIG_FILE_H

#include "lib/format/json.h"

/* A new object with every setting in the file, by key. An error reads "FILE:LINE: cause". */
json_t *config_file_read(const char *path, struct error *err);

#endif
