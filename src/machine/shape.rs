//! What an instruction does, apart from the choices of the register allocator and of block layout.

use super::name::is_panic;

/// Conditions that become each other when blocks or operands change places.
const CONDITIONS: [(&str, &[&str]); 6] = [
    ("equal", &["e", "ne", "eq"]),
    (
        "unsigned",
        &["a", "ae", "b", "be", "hi", "hs", "lo", "ls", "cs", "cc"],
    ),
    ("signed", &["g", "ge", "l", "le", "gt", "lt"]),
    ("sign", &["s", "ns", "mi", "pl"]),
    ("overflow", &["o", "no", "vs", "vc"]),
    ("parity", &["p", "np"]),
];
const FRAME: [&str; 7] = ["push", "pop", "ret", "ud2", "brk", "endbr64", "vzeroupper"];
const MOVES: [&str; 23] = [
    "mov", "movzx", "movaps", "movups", "movapd", "movupd", "movdqa", "movdqu", "vmovaps",
    "vmovups", "fmov", "ldr", "ldrb", "ldrh", "ldur", "ldurb", "ldp", "str", "strb", "strh",
    "stur", "sturb", "stp",
];
const REGISTER: &str = "r";
const STACK: &str = "stack";

/// The operations of a listing. Setting up a panic is none, since that is where messages go.
pub fn of(lines: &[String]) -> Vec<String> {
    let mut operations = Vec::new();
    let mut block = 0;
    for line in lines.iter().filter(|line| !line.starts_with(';')) {
        let mnemonic = line.split([' ', '.']).next().unwrap_or_default();
        let is_call = ["call", "bl", "blr"].contains(&mnemonic);
        if is_call && line.split('`').nth(1).is_some_and(is_panic) {
            operations.truncate(block);
        } else if !line.ends_with(':') {
            operations.extend(of_instruction(line));
        }
        let branches = ["ret", "b", "br", "cbz", "cbnz", "tbz", "tbnz"];
        if is_call || line.ends_with(':') || line.starts_with('j') || branches.contains(&mnemonic) {
            block = operations.len();
        }
    }
    operations
}

/// Returns `None` for one that only moves values between registers and the stack, or joins two blocks.
pub fn of_instruction(line: &str) -> Option<String> {
    let mut pieces = line.split('`');
    let (before, symbol) = (pieces.next()?, pieces.next().unwrap_or_default());
    let text = format!("{before}{}", pieces.next().unwrap_or_default());
    let (mnemonic, operands) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
    let operands = split(operands);
    if FRAME.contains(&mnemonic) || matches!(operands.first(), Some(&"rsp" | &"sp")) {
        return None;
    }
    let is_zeroing = mnemonic.contains("xor") && operands.windows(2).all(|it| it[0] == it[1]);
    let operands: Vec<_> = operands.into_iter().map(operand).collect();
    let mut operands: Vec<_> = operands.iter().map(String::as_str).collect();
    let is_shuffle = symbol.is_empty() && operands.iter().all(|it| [REGISTER, STACK].contains(it));
    let sum;
    let mnemonic = match (mnemonic, &operands[..]) {
        ("jmp" | "b", ["L"]) => return None,
        (_, _) if is_shuffle && MOVES.contains(&mnemonic) => return None,
        ("ldp" | "ldr" | "add" | "sub", [_, .., STACK, _]) | ("lea", [_, STACK]) => {
            return None;
        }
        _ if is_zeroing => {
            operands = vec![REGISTER, "0"];
            "mov"
        }
        ("inc" | "dec", &[target]) => {
            operands = vec![target, if mnemonic == "inc" { "1" } else { "-1" }];
            "add"
        }
        ("lea", &[target, address]) if symbol.is_empty() && is_sum(address) => {
            sum = address[2..address.len() - 1].trim_start_matches('+');
            operands = vec![target, sum];
            "add"
        }
        ("lea", &[target, scaled @ ("[r*4]" | "[r*8]")]) => {
            operands = vec![target, if scaled == "[r*4]" { "2" } else { "3" }];
            "shl"
        }
        // These are written shorter when source and target happen to be one register.
        ("imul", &[target, REGISTER | STACK, factor]) => {
            operands = vec![target, factor];
            "imul"
        }
        ("cdqe", _) => {
            operands = vec![REGISTER, REGISTER];
            "movsxd"
        }
        // A call in tail position is a jump.
        ("jmp" | "b" | "bl" | "call", _) if !symbol.is_empty() => {
            operands.clear();
            "call"
        }
        ("cbnz", _) => "cbz",
        ("tbnz", _) => "tbz",
        _ => mnemonic,
    };
    for operand in operands.iter_mut().filter(|it| **it == STACK) {
        *operand = REGISTER;
    }
    if ["cmp", "test"].contains(&mnemonic) {
        operands.sort_unstable();
    }
    let classed = |stem| {
        Some(format!(
            "{stem} {}",
            condition(mnemonic.strip_prefix(stem)?)?
        ))
    };
    let conditional = ["j", "set", "cmov", "b."].into_iter().find_map(classed);
    let mnemonic = conditional.unwrap_or_else(|| mnemonic.to_owned());
    // The numbers of listed functions depend on the order of blocks.
    let is_listed = symbol.starts_with("function ");
    let symbol = if is_listed { "function" } else { symbol };
    Some(format!("{mnemonic} {} {symbol}", operands.join(",")))
}

/// Splits at the commas outside brackets.
fn split(operands: &str) -> Vec<&str> {
    let mut depth = 0;
    let parts = operands.split(|character| {
        depth += i32::from("[{".contains(character)) - i32::from("]}".contains(character));
        character == ',' && depth == 0
    });
    parts.map(str::trim).filter(|it| !it.is_empty()).collect()
}

fn operand(text: &str) -> String {
    let is_word = |character: char| character.is_ascii_alphanumeric();
    let mut words = text.split(|character| !is_word(character));
    if words.any(|word| ["rsp", "fp", "sp", "x29"].contains(&word)) {
        return STACK.to_owned();
    }
    let mut shape = String::new();
    for piece in text.split_inclusive(|character| !is_word(character)) {
        let word = piece.trim_end_matches(|character| !is_word(character));
        shape += match word.trim_end_matches(|it: char| it.is_ascii_digit()) {
            "L" => "L",
            _ if is_register(word) => REGISTER,
            _ if word.len() == 2 && word == text => condition(word).unwrap_or(word),
            _ => word,
        };
        shape += &piece[word.len()..];
    }
    shape
}

fn is_register(word: &str) -> bool {
    let stem = &word[..word
        .find(|it: char| it.is_ascii_digit())
        .unwrap_or(word.len())];
    let numbered = [
        "r", "xmm", "ymm", "zmm", "x", "w", "v", "q", "d", "s", "h", "b",
    ];
    let legacy = ["ax", "bx", "cx", "dx", "si", "di", "bp"];
    let bytes = [
        "al", "bl", "cl", "dl", "ah", "bh", "ch", "dh", "sil", "dil", "bpl",
    ];
    stem.len() < word.len() && numbered.contains(&stem)
        || legacy.contains(&word.strip_prefix(['r', 'e']).unwrap_or(word))
        || bytes.contains(&word)
}

/// `[r+r]`, `[r+8]` or `[r-8]`, which is an `add` into a third register.
fn is_sum(address: &str) -> bool {
    let rest = (address.strip_prefix("[r")).and_then(|it| it.strip_prefix(['+', '-']));
    rest.is_some_and(|rest| !rest.contains(['+', '-', '*']))
}

fn condition(code: &str) -> Option<&'static str> {
    let mut classes = CONDITIONS.iter();
    Some(classes.find(|(_, codes)| codes.contains(&code))?.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(one: &str, other: &str, is_same: bool) {
        let [one, other] = [one, other].map(|code| {
            let lines: Vec<_> = code.split(" / ").map(str::to_owned).collect();
            of(&lines)
        });
        assert_eq!(one == other, is_same, "{one:?} {other:?}");
    }

    #[test]
    fn registers_spills_and_block_order_are_noise() {
        check(
            "add rax, rbx",
            "push r14 / mov r14, rdi / add r14d, ecx",
            true,
        );
        check(
            "imul rax, 7 / shl rax, 3",
            "imul rdx, rax, 7 / lea rcx, [rdx*8]",
            true,
        );
        check(
            "add rax, qword ptr [rbx-8]",
            "add rax, qword ptr [rbp-8]",
            true,
        );
        check("inc rax", "lea rcx, [rax+1]", true);
        check(
            "cmp rax, rcx",
            "mov qword ptr [rsp+8], rcx / cmp qword ptr [rsp+8], rax",
            true,
        );
        check("jae L1 / L1:", "jb L0 / jmp L2", true);
        check(
            "cbz x0, L1 / b.hi L2",
            "stp x29, x30, [sp, #-0x10]! / cbnz x8, L0 / b.ls L1",
            true,
        );
        check("csel x0, x1, x2, lo", "csel x3, x2, x1, hs", true);
        check("jmp `f`", "call qword ptr [`f`] / ret", true);
    }

    #[test]
    fn a_panic_is_no_operation_whatever_it_says() {
        let panic = "jb L0 / L0: / mov esi, 7 / call `core::option::expect_failed`";
        check(
            panic,
            "jb L0 / L0: / call `core::option::unwrap_failed`",
            true,
        );
        check(panic, "L0: / call `core::option::unwrap_failed`", false);
    }

    #[test]
    fn operations_constants_fields_and_callees_count() {
        check("add rax, rbx", "sub rax, rbx", false);
        check("mov eax, 1", "mov eax, 2", false);
        check(
            "mov rax, qword ptr [rdi+8]",
            "mov rax, qword ptr [rdi+0x10]",
            false,
        );
        check("ldr x0, [x0, #0x8]", "ldr x0, [x0, #0x10]", false);
        check("jb L0", "jl L0", false);
        check("call `f`", "call `g`", false);
        check("lea rax, [`\"a\"`]", "lea rax, [`\"b\"`]", false);
    }
}
