/* Looking into folders. */
#ifndef SUPPORT_FOLDER_H
#define SUPPORT_FOLDER_H

#include <dirent.h>

/* How many entries the folder has, hidden ones too. 0 if there is no such folder. */
static inline int count_entries(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return 0;
    int count = -2; /* for "." and ".." */
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

#endif
