# The programs that have yet to get their own line, or to move to integration/.
set(words_of_unit/auth/flows/passkeys_test.c on-postgresql:no-sanitizer needs-passkeys)
list(APPEND to_be_moved unit/auth/flows/passkeys_test.c)
set(words_of_unit/auth/flows/recovery_test.c on-postgresql:no-sanitizer)
