# What `holds` puts before a filter. jq reads a missing key as null, takes null for less than any number, adds it as
# 0 and gives it a length. Here each of those is an error. jq's operators call the functions _less, _equal and so
# on, so defining these changes the operators in all that follows. harness_test.sh checks that.

def is_null: type == "null";
def known($use): if is_null then error("\($use) of a null or a missing key") else . end;

# `holds` writes this for the null in "== null" and "!= null".
def written_null: {"written null": true};

def lacks_key(f): . as $root | any(try path(f) catch empty; . as $path | $root | getpath($path[:-1]) |
    ($path[-1] | type) == "string" and (is_null or (has($path[-1]) | not)));
def lists_null: is_null or (type == "array" and any(.[]; lists_null));

def same(a; b; $null_is_no_answer):
    a as $a | b as $b |
    if $b == written_null then
        if lacks_key(a) then error("a missing key is compared with null") else $a | is_null end
    elif ($a | is_null) and ($b | is_null) or $null_is_no_answer and any($a, $b; is_null) then
        error("\($a) is compared with \($b)")
    elif $a == $b and ($a | lists_null) and ($names_null | not) then
        error("two lists agree in a null: \($a)")
    else $a == $b end;

def ordered(a; b): (a | known("an order")) as $a | (b | known("an order")) as $b |
    if ($a | type) == ($b | type) then [$a, $b] else error("\($a) and \($b) have no order") end;

def lenient_add: add;
def lenient_max: max;
def lenient_min: min;
def lenient_length: length;
def lenient_not: not;
def lenient_plus($a; $b): $a + $b;
def is_less: .[0] < .[1];
def is_more: .[0] > .[1];

def _equal(a; b): same(a; b; false);
def _notequal(a; b): same(a; b; true) | not;
def _less(a; b): ordered(a; b) | is_less;
def _greater(a; b): ordered(a; b) | is_more;
def _lesseq(a; b): ordered(a; b) | is_more | not;
def _greatereq(a; b): ordered(a; b) | is_less | not;
def _plus(a; b): lenient_plus(a | known("a sum"); b | known("a sum"));
def add: map(known("a sum")) | lenient_add;
def max: map(known("a maximum")) | lenient_max;
def min: map(known("a minimum")) | lenient_min;
def length: known("the length") | lenient_length;
def not: known("the opposite") | lenient_not;

def kernel($name): (.kernels[] | select(.name == $name)) // error("no kernel \($name)");
def region($path): (.regions[] | select(.path == $path)) // error("no region \($path)");
def near($value; $tolerance): (. - $value | fabs) <= $tolerance * ($value | fabs);
