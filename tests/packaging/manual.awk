# Turns the ```cpp blocks of Markdown pages into C++.
#
# Includes move to the top. A paragraph with a line that starts with `template`, `struct`, `class`, `namespace`,
# `concept`, `void` or `int main` goes at namespace scope, with all before it, and the page's later blocks see it.
# The rest is a function's body. `<!-- given: int a, float b -->` before a block gives that function's parameters.
# Every block also sees manual_context.hpp. One that matches the environment's SKIPPED is left out.

function end_page() { for (; depth > 0; depth--) code = code "}\n" }

function end_block(    i, last_outer, seen, skip) {
  for (i = 1; i <= count; i++) {
    if (lines[i] != "" && lines[i] ~ ENVIRON["SKIPPED"]) skip = 1
    if (lines[i] ~ /^(template|struct|class|namespace|concept|void|int main)[ (]/) seen = 1
    if (seen && (i == count || (lines[i + 1] == "" && lines[i + 2] !~ /^[ }]/))) { last_outer = i; seen = 0 }
  }
  if (skip) return
  code = code "namespace block" ++blocks " {\n"
  depth++
  for (i = 1; i <= count + 1; i++) {
    if (i == last_outer + 1) code = code "void body(" given ") {{\n"
    if (i > count) break
    if (lines[i] ~ /^#include/) { includes = includes lines[i] "\n"; continue }
    sub(/^int main/, "void program", lines[i])
    if (i <= last_outer && code ~ /void program/) sub(/return [0-9]+;/, "return;", lines[i])
    code = code "#line " first + i " \"" FILENAME "\"\n" lines[i] "\n"
  }
  code = code "}}\n"
}

FNR == 1 { end_page() }
inside && /^ *```/ { end_block(); inside = 0; given = ""; next }
inside { lines[++count] = substr($0, indent) }
/^ *<!-- given: .* -->$/ { given = $0; sub(/^ *<!-- given: /, "", given); sub(/ -->$/, "", given) }
/^ *```cpp/ { inside = 1; count = 0; first = FNR; indent = index($0, "`"); split("", lines) }
END { end_page(); printf "%s%s", includes, code; exit blocks == 0 }
