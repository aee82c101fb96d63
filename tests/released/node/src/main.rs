fn main() {
    let acks: Vec<u64> = std::env::args().flat_map(|it| it.parse()).collect();
    println!("{}", ledger::is_committed(&acks, ledger::highest(&acks)));
}
