#!/usr/bin/env bash
# Refreshing an app's catalogues, and the check that they are complete.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

translate() {
    cmake -DDOMAIN=app -DLOCALES="$work/app/locales" -DSOURCES="$work/app" -DSCRATCH="$work/scratch" \
        -DFRAMEWORK="$checkout/locales" "$@" -P "$checkout/framework/cmake/Translate.cmake"
}

sentences() {
    sed -n 's/^msgid\(_plural\)\? "\(.\+\)"$/\2/p' "app/locales/$1"
}

# Gives every sentence its English as its translation.
fill() {
    msgen --no-wrap -o "app/locales/$1" "app/locales/$1"
}

echo "Sentences come from C and from templates, but not from tests, builds or comments"
mkdir -p app/{templates,locales,tests,out}
cat >app/route.c <<'END'
SF_MSG("A"); sf_translate(req, "B"); sf_translate_plural(req, "C", "Cs", n);
sf_reply_error(req, 400, "code", "D"); sf_reply_invalid(req, "field", "E"); puts("no");
END
# shellcheck disable=SC2016 # the text is meant literally
printf '\xef\xbb\xbf{{! {{#t}}{{#t}}\r\n  F; "{{f}}"\r\n  [ż\\ ${g}\r\n{{/t}}{{# t }}C{{/ t }}{{#title}}no{{/title}}' \
    >app/templates/page.html
echo 'SF_MSG("no");' | tee app/tests/a_test.c app/out/generated.c >app/out/CMakeCache.txt
touch app/locales/de.po
quietly translate
diff <(sentences de.po) - <<'END'
A
B
C
Cs
D
E
F; \"{{f}}\" [ż\\ ${g}
END

echo "The check fails on what is untranslated, fuzzy, missing or stale"
refuses 'untranslated: "A"' translate -DCHECK=ON
fill de.po
quietly translate -DCHECK=ON
cp -R app/locales finished
sed -i 's/^msgid "B"/#, fuzzy\n&/' app/locales/de.po
refuses 'fuzzy: "B"' translate -DCHECK=ON
cp finished/* app/locales
echo 'SF_MSG("New sentence");' >app/more.c
refuses '"New sentence"' translate -DCHECK=ON
rm app/more.c
printf '\nmsgid "Gone"\nmsgstr "Weg"\n' >>app/locales/de.po
refuses 'no longer used: "Gone"' translate -DCHECK=ON

echo "Moving code changes no file"
printf '\n\n%s' "$(<app/route.c)" >app/moved.c
rm app/route.c
quietly translate
diff -r finished app/locales

echo "An app may reword the framework, and a new language needs the framework's sentences too"
too_many="Too many requests. Please try again later."
printf '\nmsgid "%s"\nmsgstr "Langsam!"\n' "$too_many" >>app/locales/de.po
touch app/locales/{fr,en,de_CH,ar,cy_GB}.po
quietly translate
has "$(<app/locales/de.po)" "Langsam!"
has "$(sentences fr.po)" "$too_many"
has "$(<app/locales/fr.po)" "plural=(n > 1)"
has "$(<app/locales/ar.po)" "nplurals=6; plural=(n==0 ? 0"
has "$(<app/locales/ar.po)" 'msgstr[5] ""'
has "$(<app/locales/cy_GB.po)" "nplurals=6"
fill ar.po
quietly msgfmt --check -o /dev/null app/locales/ar.po
for variant in en.po de_CH.po; do
    found=$(sentences $variant)
    [[ -z $found ]] || fail "$variant must hold only what it rewords"
done
