/* The `user` commands. */
#ifndef SF_AUTH_COMMANDS_H
#define SF_AUTH_COMMANDS_H

#include <sf/module.h>

typedef sf_status sf_auth_command(const sf_task *task, sf_error *error);

sf_auth_command sf_auth_command_add;
sf_auth_command sf_auth_command_list, sf_auth_command_audit;
sf_auth_command sf_auth_command_disable, sf_auth_command_enable, sf_auth_command_delete,
    sf_auth_command_grant, sf_auth_command_revoke, sf_auth_command_reset_link,
    sf_auth_command_unlock, sf_auth_command_remove_2fa;

#endif
