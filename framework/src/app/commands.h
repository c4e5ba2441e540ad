/* The commands that every app has. */
#ifndef SF_APP_COMMANDS_H
#define SF_APP_COMMANDS_H

#include "app/app.h"

/* Unlike a module's commands they get an app that has not started, and open only what they need. */
extern const sf_command sf_core_commands[];

/* Whether the command needs no data, and so runs anywhere. */
bool sf_command_only_describes(const sf_command *command);

sf_status sf_command_serve(const sf_task *task, sf_error *error);
sf_status sf_command_backup(const sf_task *task, sf_error *error);
sf_status sf_command_restore(const sf_task *task, sf_error *error);

/*
 * Removes from the folder what backups left when they were killed. A backup is put together in a
 * folder named FILE.partial-XXXXXX, which it holds locked. Release 0.2.0 used a file of that name.
 */
void sf_backup_remove_dead(const char *folder);

/* These use the database, so they belong to sf_core_module and get an app that has started. */
sf_status sf_command_limits_get(const sf_task *task, sf_error *error);
sf_status sf_command_limits_reset(const sf_task *task, sf_error *error);
sf_status sf_command_limits_block(const sf_task *task, sf_error *error);
sf_status sf_command_limits_unblock(const sf_task *task, sf_error *error);
sf_status sf_command_limits_bans(const sf_task *task, sf_error *error);
sf_status sf_command_limits_set(const sf_task *task, sf_error *error);
sf_status sf_command_limits_unset(const sf_task *task, sf_error *error);
sf_status sf_command_limits_overrides(const sf_task *task, sf_error *error);
sf_status sf_command_limits_top(const sf_task *task, sf_error *error);

sf_status sf_command_clock(const sf_task *task, sf_error *error);

#endif
