//! The rules that read the order of calls: atomics, locks, effects and unspecified behaviour.

use super::{Conduct, conduct};
use crate::items::{Candidate, Function, Inventory};

const LIBRARY: &str = r#"
    use std::sync::atomic::Ordering::{self, Relaxed as Fast, *};
    const LOOSE: Ordering = Ordering::Relaxed;
    const FIRM: Ordering = Ordering::SeqCst;
    macro_rules! peek { ($lock:expr) => { $lock.try_lock() } }
    pub struct Gate { taken: Cell<bool> }
    pub struct Pass<'a>(&'a Gate);
    impl Gate { async fn acquire(&self) -> Pass<'_> { Pass(self) } }
    pub struct Pool { inner: Mutex<Vec<u64>> }
    impl Pool { fn len(&self) -> usize { self.inner.lock().unwrap().len() } }
    pub struct Node<S> {
        top: AtomicU64, ready: AtomicBool, first: Mutex<Vec<u64>>, second: RwLock<Vec<u64>>,
        gate: Gate, pool: Pool, queue: RefCell<Vec<u64>>, log: Vec<u64>, disk: S, net: Net,
    }
    impl<S: Store> Node<S> {
        fn raise(&self, n: u64) -> bool { self.top.fetch_max(n, SeqCst) < n }
        fn publish(&self, n: u64) { self.top.store(n, Relaxed); fence(Release); self.ready.store(true, Release); }
        fn given(&self, n: Ordering) -> u64 { self.top.load(n) }
        fn mixed(&self, n: u64) { self.top.store(0, Relaxed); self.top.store(n, Release); }
        fn held(&self) -> MutexGuard<'_, Vec<u64>> { self.first.lock().unwrap() }
        fn add(&self, n: u64) { let mut all = self.held(); if !all.contains(&n) { all.push(n); } }
        fn both(&self, n: u64) { let a = self.first.lock().unwrap(); self.second.write().unwrap().extend(&*a); }
        fn covered(&self, n: u64) { let _held = self.first.lock(); self.disk.save(n); }
        fn copy(&self, n: &mut [u8]) { self.disk.read(n); }
        async fn send(&self, n: u64) {
            { let _pass = self.gate.acquire().await; self.disk.save(n).await; }
            let last = self.first.lock().unwrap().pop();
            self.net.send(last).await;
        }
        fn vote(&mut self, n: u64) -> Result<(), Error> {
            if n == 0 { return Ok(()); }
            self.disk.append(n)?;
            self.log.push(n);
            for peer in self.net.peers() { peer.send(n)?; }
            Ok(())
        }
        async fn persist(&mut self, n: u64) { self.log.push(n); }
        async fn grant(&mut self, n: u64) { self.persist(n).await; self.net.send(n).await; }
    }
"#;

/// Each case is a body for `function`, and a part of the objection to it or nothing.
#[track_caller]
fn check_in(
    inventory: &Inventory,
    function: &str,
    objection: fn(Conduct) -> Option<String>,
    cases: &[(&str, &str)],
) {
    let item = inventory.named(function);
    let mut wrong = Vec::new();
    for (body, expected) in cases.iter().chain(&[(item.function.body(), "")]) {
        let text = format!("{} {{ {body} }}", item.function.signature());
        let function = &Function::parse(&text, inventory.edition).unwrap();
        let found = objection(conduct(inventory, Candidate { item, function })).unwrap_or_default();
        if found.is_empty() != expected.is_empty() || !found.contains(expected) {
            wrong.push(format!("{body}\n  expected {expected:?}, found {found:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn hazard(conduct: Conduct) -> Option<String> {
    conduct.hazard.map(|it| it.reason)
}

#[track_caller]
fn hazards(function: &str, cases: &[(&str, &str)]) {
    check_in(
        &Inventory::of_library(LIBRARY, 2021),
        function,
        hazard,
        cases,
    );
}

#[track_caller]
fn effects(function: &str, cases: &[(&str, &str)]) {
    let inventory = Inventory::of_library(LIBRARY, 2021);
    check_in(&inventory, function, |it| it.changed_effects, cases);
}

#[test]
#[rustfmt::skip]
fn no_spelling_hides_a_weaker_ordering() {
    hazards("raise", &[
        ("n > self.top.fetch_max(n, FIRM)", ""),
        ("let (cell, order) = (&self.top, Ordering::SeqCst); n > cell.fetch_max(n, order)", ""),
        ("self.top.fetch_max(n, AcqRel) < n", "weaker"),
        ("self.top.fetch_max(n, Fast) < n", "weaker"),
        ("self.top.fetch_max(n, LOOSE) < n", "weaker"),
        ("use Ordering::Relaxed as SeqCst; self.top.fetch_max(n, SeqCst) < n", "weaker"),
        ("const O: Ordering = Acquire; self.top.fetch_max(n, O) < n", "weaker"),
        ("let o = if n > 9 { Relaxed } else { SeqCst }; self.top.fetch_max(n, o) < n", "weaker"),
        ("let mut o = SeqCst; o = Relaxed; self.top.fetch_max(n, o) < n", "weaker"),
        ("fn up(a: &AtomicU64, n: u64, o: Ordering) -> u64 { a.fetch_max(n, o) } up(&self.top, n, Release) < n", "weaker"),
        ("AtomicU64::fetch_max(&self.top, n, Relaxed) < n", "weaker"),
        ("self.top.fetch_update(SeqCst, Relaxed, |it| (it < n).then_some(n)).is_ok()", "weaker"),
    ]);
    hazards("given", &[("self.top.load(SeqCst)", ""), ("self.top.load(Acquire)", "weaker")]);
    hazards("mixed", &[
        ("self.top.store(0, Release); self.top.store(n, SeqCst);", ""),
        ("self.top.store(0, Release); self.top.store(n, Relaxed);", "weaker"),
    ]);
    hazards("publish", &[
        ("self.top.store(n, SeqCst); fence(SeqCst); self.ready.store(true, SeqCst);", ""),
        ("self.top.store(n, Relaxed); self.ready.store(true, Release);", "loses a `fence`"),
        ("self.top.store(n, Relaxed); compiler_fence(SeqCst); self.ready.store(true, Release);", "loses a `fence`"),
        ("self.top.store(n, Relaxed); fence(Acquire); self.ready.store(true, Release);", "weaker"),
        ("self.ready.store(true, Release); fence(Release); self.top.store(n, Relaxed);", "before"),
    ]);
}

#[test]
#[rustfmt::skip]
fn an_update_stays_one_step_or_becomes_a_compare_exchange_loop() {
    hazards("raise", &[
        ("let mut seen = self.top.load(SeqCst); while seen < n { match self.top.compare_exchange_weak(seen, n, SeqCst, SeqCst) { Ok(_) => return true, Err(now) => seen = now } } false", ""),
        ("self.top.fetch_update(SeqCst, SeqCst, |it| (it < n).then_some(n)).is_ok()", ""),
        ("if n == 0 { self.top.fetch_max(0, SeqCst); false } else { self.top.fetch_max(n, SeqCst) < n }", ""),
        ("let up = self.top.load(SeqCst) < n; if up { self.top.store(n, SeqCst); } up", "splits"),
        ("self.top.load(SeqCst) < n && self.top.swap(n, SeqCst) < n", "splits"),
        ("let old = self.top.load(SeqCst); self.top.fetch_max(n, SeqCst); old < n", "splits"),
        ("let old = self.top.load(SeqCst); old < n && self.top.compare_exchange(old, n, SeqCst, SeqCst).is_ok()", "splits"),
        ("let Self { top, .. } = self; let get = || top.load(SeqCst); let up = get() < n; top.store(get().max(n), SeqCst); up", "splits"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_critical_section_stays_whole_and_waits_for_its_lock() {
    hazards("add", &[
        ("let all = &mut *self.first.lock().unwrap(); if all.iter().all(|it| *it != n) && all.len() < 9 { all.push(n) }", ""),
        ("match n { 0 => self.held().push(0), _ => self.held().push(n) }", ""),
        ("if !self.held().contains(&n) { self.held().push(n); }", "more often"),
        ("for _ in 0..1 { self.held().push(n); }", "more often"),
        ("if let Ok(mut all) = self.first.try_lock() { all.push(n); }", "try_lock"),
        ("[&self.first].map(Mutex::try_lock);", "try_lock"),
        ("peek!(self.first);", "try_lock"),
        ("let mut all = self.held(); all.push(self.pool.len() as u64);", "locks `self.pool.inner`"),
    ]);
    hazards("covered", &[
        ("let held = self.held(); self.disk.save(n); drop(held);", ""),
        ("let _ = self.first.lock(); self.disk.save(n);", "no longer holds"),
        ("self.disk.save(n);", "no longer locks"),
    ]);
    hazards("copy", &[("self.disk.read(&mut n[..1]); self.disk.read(&mut n[1..]); self.net.write(n);", "")]);
}

#[test]
#[rustfmt::skip]
fn nested_locks_keep_their_order() {
    hazards("both", &[
        ("let (a, mut b) = (self.held(), self.second.write().unwrap()); b.extend(&*a);", ""),
        ("let mut b = self.second.write().unwrap(); b.extend(&*self.held());", "locks `self.first` while it holds `self.second`"),
        ("let a = self.held().clone(); self.second.write().unwrap().extend(a);", "no longer holds `self.first`"),
        ("let a = self.held(); self.second.read().unwrap().len();", "shares"),
    ]);
}

#[test]
#[rustfmt::skip]
fn no_guard_lives_across_a_new_await() {
    let start = "let pass = self.gate.acquire().await; self.disk.save(n).await;";
    let cases = [
        ("drop(pass); let last = { let mut all = self.held(); all.pop() }; self.net.send(last).await;", ""),
        ("drop(pass); if self.held().pop().is_some() { self.net.send(n).await; }", ""),
        ("let last = self.held().pop(); self.net.send(last).await;", "`self.gate`"),
        ("if n > 0 { drop(pass); } let last = self.held().pop(); self.net.send(last).await;", "`self.gate`"),
        ("drop(pass); self.net.send(self.held().pop()).await;", "holds `self.first` while it awaits"),
        ("drop(pass); match self.held().pop() { last => self.net.send(last).await }", "while it awaits"),
        ("drop(pass); if let Some(it) = self.first.lock().unwrap().pop() { self.net.send(it).await; }", "while it awaits"),
        ("drop(pass); let Ok(mut all) = self.first.lock() else { return }; self.net.send(all.pop()).await;", "while it awaits"),
        ("drop(pass); let later = async { self.net.send(n).await }; let all = self.held(); later.await;", "while it awaits"),
        ("drop(pass); let all = self.held(); select! { _ = self.net.send(n) => {} }", "while it awaits"),
        ("drop(pass); self.held().pop(); let queue = self.queue.borrow(); self.net.send(n).await;", "holds `self.queue`"),
    ];
    let bodies = cases.map(|(rest, _)| format!("{start} {rest}"));
    hazards("send", &Vec::from_iter(bodies.iter().zip(cases).map(|(body, case)| (&**body, case.1))));
}

#[test]
#[rustfmt::skip]
fn effectful_calls_are_neither_dropped_nor_added_nor_moved() {
    effects("vote", &[
        ("if n != 0 { self.disk.append(n)?; self.log.extend([n]); self.net.peers().into_iter().try_for_each(|it| it.send(n))?; } Ok(())", ""),
        ("self.log.push(n); for peer in self.net.peers() { peer.send(n)?; } Ok(())", "drops `self.disk.append`"),
        ("self.disk.append(n)?; self.disk.sync()?; for peer in self.net.peers() { peer.send(n)?; } Ok(())", "adds `self.disk.sync`"),
        ("for peer in self.net.peers() { peer.send(n)?; } self.disk.append(n)", "moves"),
        ("for peer in self.net.peers() { self.disk.append(n)?; peer.send(n)?; } Ok(())", "moves"),
        ("self.disk.append(n)?; self.disk.append(n)?; for peer in self.net.peers() { peer.send(n)?; } Ok(())", "how often"),
        ("if n > 1 { self.disk.append(n)?; } for peer in self.net.peers() { peer.send(n)?; } Ok(())", "without `self.disk.append`"),
    ]);
    effects("grant", &[
        ("async fn tell(net: &Net, n: u64) { net.send(n).await } self.persist(n).await; tell(&self.net, n).await", ""),
        ("self.log.push(n); self.net.send(n).await;", "drops `self.persist`"),
        ("let _ = self.persist(n); self.net.send(n).await;", "drops the await of `self.persist`"),
        ("let saved = self.persist(n); self.net.send(n).await; saved.await;", "moves"),
    ]);
}

#[test]
fn helpers_that_multiply_the_work_are_refused() {
    let helper = |at| format!("fn f{at}() {{ f{0}(); f{0}(); }}", at + 1);
    let body = String::from_iter((0..20).map(helper)) + "f0()";
    hazards("copy", &[(&body, "too often"), ("fn f() { f() } f()", "")]);
}

const TABLES: &str = r#"
    type Votes = std::collections::HashMap<u64, u64>;
    pub struct Request { id: u64, fee: u64 }
    impl Ord for Request { fn cmp(&self, other: &Self) -> Ordering { self.fee.cmp(&other.fee) } }
    #[derive(PartialOrd, Ord)] pub struct Batch(u64, Vec<Request>);
    #[derive(PartialOrd, Ord)] pub struct Rank(u64);
    pub struct Pool {
        votes: Votes, seen: HashSet<u64>, requests: Vec<Request>, queue: BinaryHeap<Request>,
        batches: Vec<Batch>, ranks: Vec<Rank>, pairs: Vec<(u64, u64)>, foreign: Vec<other::Key>,
    }
    impl Pool {
        fn ids(&self) -> impl Iterator<Item = u64> { self.seen.iter().copied() }
        fn median(&self, all: &mut [u64]) -> u64 { *all.to_vec().select_nth_unstable(1).1 }
        fn plain(&mut self, all: &mut [u64]) -> u64 { 0 }
        fn loose(&mut self, all: &mut [u64]) -> u64 {
            self.requests.sort_unstable_by_key(|it| it.id);
            all.binary_search(&1).unwrap() as u64 + self.seen.iter().next().unwrap()
        }
    }
"#;

#[test]
#[rustfmt::skip]
fn a_new_search_or_sort_passes_only_where_ties_cannot_matter() {
    let inventory = Inventory::of_library(TABLES, 2024);
    check_in(&inventory, "plain", hazard, &[
        ("all.binary_search(&1).is_ok() as u64 + all.partition_point(|it| *it < 1) as u64", ""),
        ("all.sort_unstable(); all.sort_unstable_by(|a, b| b.cmp(a)); all.sort_unstable_by_key(|it| Reverse(*it)); 0", ""),
        ("*all.to_vec().select_nth_unstable(1).1", ""),
        ("let mut own = all.to_vec(); let (_, mid, _) = own.select_nth_unstable(1); *mid", ""),
        ("let mut own = all.to_vec(); own.select_nth_unstable(n / 2); own[n / 2]", ""),
        ("all.sort_unstable_by(Ord::cmp); self.ranks.sort_unstable(); 0", ""),
        ("if let Err(at) = all.binary_search(&1) { all[at] = 1; } matches!(all.binary_search(&2), Ok(_)) as u64", ""),
        ("match all.binary_search(&1) { Ok(_) => 0, Err(at) => at as u64 }", ""),
        ("let mut heap = BinaryHeap::from(all.to_vec()); heap.pop().unwrap()", ""),
        ("all.binary_search(&1).ok().unwrap() as u64", "binary_search"),
        ("match all.binary_search(&1) { Err(at) | Ok(at) => at as u64 }", "binary_search"),
        ("matches!(all.binary_search(&1), Ok(0)) as u64", "binary_search"),
        ("let found = all.binary_search(&1); if found.is_ok() { self.last = found; } 0", "binary_search"),
        ("self.pairs.sort_unstable_by_key(|&(a, b)| a * b); 0", "sort_unstable_by_key"),
        ("self.batches.sort_unstable(); 0", "sort_unstable"),
        ("self.foreign.sort_unstable(); 0", "sort_unstable"),
        ("self.queue.pop().unwrap().id", "`pop`"),
        ("match self.requests.binary_search_by_key(&1, |it| it.fee) { Ok(at) | Err(at) => at as u64 }", "binary_search_by_key"),
        ("self.requests.sort_unstable_by_key(|it| Reverse(it.fee)); 0", "sort_unstable_by_key"),
        ("all.sort_unstable_by(|a, b| (a % 2).cmp(&(b % 2))); 0", "sort_unstable_by"),
        ("self.requests.sort_unstable(); 0", "sort_unstable"),
        ("*all.select_nth_unstable(1).1", "select_nth"),
        ("all.to_vec().select_nth_unstable(3).0[0]", "select_nth"),
        ("let mut own = all.to_vec(); own.select_nth_unstable(3); own[0]", "select_nth"),
    ]);
    check_in(&inventory, "median", hazard, &[("all.to_vec().select_nth_unstable(1).0[0]", "select_nth")]);
    check_in(&inventory, "loose", hazard, &[
        ("self.requests.sort_unstable_by(|a, b| a.id.cmp(&b.id)); all.binary_search_by(|it| it.cmp(&1)).unwrap() as u64", ""),
        ("self.requests.binary_search_by_key(&1, |it| it.id).unwrap() as u64", "binary_search"),
    ]);
}

#[test]
#[rustfmt::skip]
fn the_order_of_a_hash_table_may_show_only_where_the_reference_shows_it() {
    let inventory = Inventory::of_library(TABLES, 2024);
    check_in(&inventory, "plain", hazard, &[
        ("let mut own = HashSet::new(); all.iter().filter(|it| own.insert(**it)).count() as u64", ""),
        ("self.votes.values().filter(|it| **it > 0).sum::<u64>() + self.ids().max().unwrap()", ""),
        ("let mut keys: Vec<_> = self.votes.keys().collect(); keys.sort(); *keys[0]", ""),
        ("let keys: BTreeSet<_> = self.votes.keys().collect(); self.seen.extend(self.votes.keys()); 0", ""),
        ("let mut n = 0; for (_, vote) in &self.votes { if *vote > 0 { n += 1; } } n", ""),
        ("let mut keys: Vec<_> = self.votes.keys().collect(); keys.sort_by(|a, b| b.cmp(a)); *keys[0]", ""),
        ("let keys: Vec<_> = self.votes.keys().collect(); keys.contains(&&1) as u64", ""),
        ("let own: BTreeMap<_, _> = self.votes.iter().map(|(id, vote)| (*id, vote + 1)).collect(); own[&1]", ""),
        ("let mut own = BTreeMap::new(); for (id, vote) in &self.votes { own.insert(*id, *vote); } own[&1]", ""),
        ("let mut own = BTreeSet::new(); for vote in self.votes.values() { if !own.insert(vote) { return true; } } false", ""),
        ("self.votes.retain(|_, vote| *vote > 0); 0", ""),
        ("*self.votes.keys().next().unwrap()", "`self.votes`"),
        ("let keys: Vec<_> = self.votes.keys().collect(); if keys.iter().any(|it| **it > 1) { *keys[0] } else { 0 }", "`self.votes`"),
        ("let mut keys: Vec<_> = self.votes.keys().collect(); let first = *keys[0]; keys.sort(); first", "`self.votes`"),
        ("let own: BTreeMap<_, _> = self.votes.iter().map(|(id, vote)| (*vote, *id)).collect(); own[&1]", "`self.votes`"),
        ("let mut own = BTreeMap::new(); for (id, vote) in &self.votes { own.insert(*vote, *id); } own[&1]", "`self.votes`"),
        ("let mut own = Vec::new(); for id in &self.seen { own.insert(0, *id); } own[0]", "`self.seen`"),
        ("let mut gone = Vec::new(); self.seen.retain(|id| { gone.push(*id); false }); gone[0]", "`self.seen`"),
        ("let mut own = Vec::new(); self.seen.iter().map(|id| own.push(*id)).count(); own[0]", "`self.seen`"),
        ("self.seen.iter().for_each(|id| net.send(id)); 0", "`self.seen`"),
        ("let mut odd = false; for id in &self.seen { if id % 2 == 1 { odd = true } else { odd = false } } odd as u64", "`self.seen`"),
        ("for id in &self.seen { if *id == 0 { return false; } self.votes.remove(id); } true", "`self.seen`"),
        ("self.queue.iter().last().unwrap().id", "`self.queue`"),
        ("*self.votes.iter().max_by_key(|it| it.1).unwrap().0", "`self.votes`"),
        ("self.ids().last().unwrap()", "`self.seen`"),
        ("let mut last = 0; for id in &self.seen { last = *id; } last", "`self.seen`"),
        ("for id in self.seen.iter() { net.send(id); } 0", "`self.seen`"),
        ("let mut own = Vec::new(); own.extend(&self.seen); own[0]", "`self.seen`"),
        ("let own: HashSet<u64> = all.iter().copied().collect(); Vec::from_iter(own)[0]", "hash table"),
        ("let mut own = HashMap::new(); own.insert(1, 2); let keys: Vec<_> = own.into_keys().collect(); keys[0]", "hash table"),
    ]);
    check_in(&inventory, "loose", hazard, &[("self.ids().last().unwrap()", "")]);
}

const GENERIC: &str = r#"
    use std::mem::size_of as width;
    fn room<T: Wire>(all: &[T]) -> usize { all.len() * T::LEN }
    fn fresh<T: Wire + Default>(one: Option<T>) -> T { T::check(&one.unwrap_or_else(T::default)) }
    fn packed<T>(all: &[T]) -> usize { all.len() * size_of::<T>() }
    fn opaque(one: impl Wire, key: Key) -> usize { 8 }
    fn concrete(one: u64) -> usize { 8 }
    impl<C: Config> Node<C> { fn quorum(&self) -> usize { <C as Config>::VOTERS / 2 + 1 } }
    trait Store { const PAGE: usize; fn pages(&self, n: usize) -> usize { n / Self::PAGE } }
"#;

#[test]
#[rustfmt::skip]
fn a_generic_body_asks_of_its_types_what_the_reference_asks() {
    let inventory = Inventory::of_library(GENERIC, 2024);
    check_in(&inventory, "room", hazard, &[
        ("all.iter().map(|_| <T as Wire>::LEN).sum()", ""),
        ("use std::mem::align_of; T::LEN * all.len() * size_of::<u8>()", ""),
        ("all.len() * std::mem::size_of::<T>()", "size"),
        ("T::LEN.min(width::<Option<T>>())", "size"),
        ("T::LEN.min(size_of_val(all))", "size"),
        ("fn of<U>() -> usize { align_of::<U>() } T::LEN.max(of::<T>())", "alignment"),
        ("if TypeId::of::<T>() == TypeId::of::<u8>() { 1 } else { T::LEN }", "identity"),
        ("std::any::type_name::<T>().len() + T::LEN", "name"),
        ("if needs_drop::<T>() { 0 } else { T::LEN }", "destructor"),
        ("all.len() * 8", "`T::LEN`"),
        ("let _ = T::LEN; all.len() * u64::LEN", "`T::LEN`"),
    ]);
    check_in(&inventory, "fresh", hazard, &[
        ("one.unwrap_or_default().check()", ""),
        ("one.unwrap_or_default()", "`T::check`"),
    ]);
    check_in(&inventory, "packed", hazard, &[("size_of_val(all)", "")]);
    check_in(&inventory, "opaque", hazard, &[("size_of_val(&key)", ""), ("size_of_val(&one)", "size")]);
    check_in(&inventory, "concrete", hazard, &[("size_of_val(&one)", "")]);
    check_in(&inventory, "quorum", hazard, &[("(C::VOTERS + 2) / 2", ""), ("2", "`C::VOTERS`")]);
    check_in(&inventory, "pages", hazard, &[("n >> 12", "`Self::PAGE`")]);
}
