/*
 * setlocale and LANGUAGE are process-wide, and the system may have no locales at all. So each
 * language's folder holds a minimal locale of its own, and a thread borrows that for one lookup.
 */
#include "i18n/catalogue.h"

#include "base/status.h"
#include "i18n/folder.h"
#include "i18n/language.h"

#include <libintl.h>
#include <locale.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { MEMO_LISTS = 128 };

/* A translation that was found before. libintl takes several shared locks for each lookup. */
typedef struct memo {
    struct memo *next;
    const char *translation;
    char sentence[];
} memo;

typedef struct language_data {
    locale_t locale;
    _Atomic(memo *) memos[MEMO_LISTS]; /* they only grow, at the front */
} language_data;

struct sf_catalogues {
    const char **domains; /* ends in NULL */
    const char **tags;    /* ends in NULL */
    sf_language *offered; /* one for each tag */
    size_t count;
    language_data **languages; /* one for each tag; NULL for English, unless the app rewords it */
};

static language_data *find_language(const sf_catalogues *catalogues, const char *tag)
{
    for (size_t i = 0; tag && catalogues->tags[i]; i++)
        if (strcmp(catalogues->tags[i], tag) == 0)
            return catalogues->languages[i];
    return NULL;
}

static void release_language(void *thing)
{
    language_data *data = thing;
    freelocale(data->locale);
    for (size_t i = 0; i < MEMO_LISTS; i++)
        for (memo *each = data->memos[i], *next; each; each = next) {
            next = each->next;
            free(each);
        }
}

/* glibc takes a bare ja_JP, ko_KR or no_NO for an alias of another name, but not with a codeset. */
static const char *with_codeset(sf_arena *arena, const char *name)
{
    int size = (int)strcspn(name, "@");
    return strchr(name, '.') ? name
                             : sf_arena_printf(arena, "%.*s.UTF-8%s", size, name, name + size);
}

/* LeakSanitizer defines these, in a program that has it. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
__attribute__((weak)) void __lsan_disable(void);
__attribute__((weak)) void __lsan_enable(void);
/* NOLINTEND(bugprone-reserved-identifier) */

/* glibc loses about 35 bytes for each locale found through LOCPATH. That is no app's leak. */
static locale_t new_locale(const char *name)
{
    if (__lsan_disable)
        __lsan_disable();
    locale_t locale = newlocale(LC_MESSAGES_MASK, name, 0);
    if (__lsan_enable)
        __lsan_enable();
    return locale;
}

static locale_t open_locale(sf_arena *arena, const char *folder, const char *name)
{
    const char *before = getenv("LOCPATH");
    if (before && !(before = sf_arena_copy(arena, before, strlen(before))))
        return 0;
    locale_t locale = setenv("LOCPATH", folder, 1) == 0 ? new_locale(name) : 0;
    if (before)
        setenv("LOCPATH", before, 1);
    else
        unsetenv("LOCPATH");
    return locale;
}

static language_data *add_language(sf_catalogues *catalogues, sf_arena *arena, const char *folder,
                                   const sf_catalogue_file *file)
{
    size_t i = 0;
    while (catalogues->tags[i] && strcmp(catalogues->tags[i], file->tag) != 0)
        i++;
    catalogues->tags[i] = file->tag;
    if (!catalogues->languages[i]) {
        language_data *data = sf_arena_alloc(arena, sizeof *data);
        if (data && (data->locale = open_locale(arena, folder, with_codeset(arena, file->locale))))
            catalogues->languages[i] = sf_arena_defer(arena, release_language, data);
    }
    return catalogues->languages[i];
}

/*
 * A process binds each domain to one folder, and two apps may have the same domain in different
 * folders. The second then calls it "./DOMAIN", which is another name for a file of the same name.
 */
static const char *bind_domain(sf_arena *arena, const char *folder, const char *name)
{
    const char *unbound = bindtextdomain("steadfast-unbound", NULL);
    for (; *name; name = sf_arena_printf(arena, "./%s", name)) {
        const char *bound = bindtextdomain(name, NULL);
        if (!bound || strcmp(bound, folder) == 0 || (unbound && strcmp(bound, unbound) == 0))
            return bindtextdomain(name, folder) && bind_textdomain_codeset(name, "UTF-8") ? name
                                                                                          : NULL;
    }
    return NULL;
}

static void add_domain(sf_catalogues *catalogues, const char *name)
{
    const char **slot = catalogues->domains;
    while (*slot && strcmp(*slot, name) != 0)
        slot++;
    *slot = name;
}

/* Every catalogue translates the empty sentence into its header. */
static bool answers(const language_data *in, const char *domain)
{
    locale_t before = uselocale(in->locale);
    bool found = *dgettext(domain, "");
    uselocale(before);
    return found;
}

static sf_status add_files(sf_catalogues *catalogues, sf_arena *arena,
                           const sf_catalogue_folder *folder, sf_error *error)
{
    size_t most = folder->count + 2;
    catalogues->domains = sf_arena_alloc(arena, most * sizeof *catalogues->domains);
    catalogues->tags = sf_arena_alloc(arena, most * sizeof *catalogues->tags);
    catalogues->offered = sf_arena_alloc(arena, most * sizeof *catalogues->offered);
    catalogues->languages = sf_arena_alloc(arena, most * sizeof *catalogues->languages);
    if (sf_arena_failed(arena))
        return SF_NO_MEMORY;

    catalogues->tags[0] = "en";
    unsetenv("LANGUAGE");
    for (const sf_catalogue_file *file = folder->files; file < folder->files + folder->count;
         file++) {
        language_data *in = add_language(catalogues, arena, folder->path, file);
        if (!in)
            return sf_fail(error, SF_INVALID, "Cannot load %s/%s/LC_MESSAGES/SYS_LC_MESSAGES",
                           folder->path, file->locale);
        const char *domain = bind_domain(arena, folder->path, file->domain);
        if (!domain || !answers(in, domain))
            return sf_fail(error, SF_INVALID, "Cannot load the catalogue %s/%s/LC_MESSAGES/%s.mo",
                           folder->path, file->locale, file->domain);
        add_domain(catalogues, domain);
    }
    for (const char **tag = catalogues->tags; *tag; tag++)
        catalogues->offered[catalogues->count++] = sf_language_read(sf_span_of(*tag));
    return SF_OK;
}

sf_catalogues *sf_catalogues_load(sf_arena *arena, const char *folder, const sf_logger *logger,
                                  sf_error *error)
{
    sf_catalogue_folder found;
    sf_catalogues *catalogues = sf_arena_alloc(arena, sizeof *catalogues);
    if (catalogues && sf_catalogue_folder_read(arena, folder, &found, error) == SF_OK &&
        add_files(catalogues, arena, &found, error) == SF_OK) {
        if (!found.count)
            sf_logger_printf(logger, SF_LOG_WARN, "No catalogues in %s, so all text is in English",
                             found.path);
        return catalogues;
    }
    if (sf_arena_failed(arena))
        sf_no_memory(error);
    return NULL;
}

const char *const *sf_catalogues_languages(const sf_catalogues *catalogues)
{
    return catalogues->tags;
}

static const sf_language *best_language(const sf_catalogues *catalogues, const char *accepted)
{
    return accepted
               ? sf_language_choose(catalogues->offered, catalogues->count, sf_span_of(accepted))
               : NULL;
}

const char *sf_catalogues_choose(const sf_catalogues *catalogues, const char *cookie,
                                 const char *accept_language)
{
    const sf_language *best = best_language(catalogues, cookie);
    if (!best)
        best = best_language(catalogues, accept_language);
    return best ? best->tag.data : catalogues->tags[0];
}

/* Returns `one` or `many` themselves if there is no translation. `many` is NULL for no plural. */
static const char *look_up(const sf_catalogues *catalogues, const language_data *in,
                           const char *one, const char *many, unsigned long count)
{
    const char *found = one;
    locale_t before = uselocale(in->locale);
    for (const char **domain = catalogues->domains; *domain && (found == one || found == many);
         domain++)
        found = many ? dngettext(*domain, one, many, count) : dgettext(*domain, one);
    uselocale(before);
    return found;
}

const char *sf_catalogues_translate(const sf_catalogues *catalogues, const char *language,
                                    const char *sentence)
{
    const language_data *in = find_language(catalogues, language);
    return in && sentence && *sentence ? look_up(catalogues, in, sentence, NULL, 1) : sentence;
}

const char *sf_catalogues_recall(const sf_catalogues *catalogues, const char *language,
                                 const char *sentence)
{
    language_data *in = find_language(catalogues, language);
    if (!in || !sentence || !*sentence)
        return sentence;

    size_t size = strlen(sentence);
    _Atomic(memo *) *list =
        &in->memos[(size * 31 + (unsigned char)sentence[size / 2]) % MEMO_LISTS];
    memo *first = *list;
    for (const memo *known = first; known; known = known->next)
        if (strcmp(known->sentence, sentence) == 0)
            return known->translation;

    const char *translation = look_up(catalogues, in, sentence, NULL, 1);
    memo *fresh = translation != sentence ? malloc(sizeof *fresh + size + 1) : NULL;
    if (fresh) {
        *fresh = (memo){ first, translation };
        memcpy(fresh->sentence, sentence, size + 1);
        /* Another thread may just have added the same sentence. */
        if (!atomic_compare_exchange_strong(list, &first, fresh))
            free(fresh);
    }
    return translation;
}

const char *sf_catalogues_plural(const sf_catalogues *catalogues, const char *language,
                                 const char *one, const char *many, int64_t count)
{
    const language_data *in = find_language(catalogues, language);
    unsigned long amount = count < 0 ? -(unsigned long)count : (unsigned long)count;
    if (in && one && *one)
        return look_up(catalogues, in, one, many, amount);
    return amount == 1 ? one : many;
}
