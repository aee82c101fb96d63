use super::*;
use crate::domain::Author;
use crate::items::Function;
use crate::layout::Idle;

/// Ten code lines, of which `big` has four and `small` one.
const SOURCE: &str = "struct A;\nstruct B;\nstruct C;\nstruct D;\nstruct E;
    fn big(n: u8) -> u8 {\n let m = n / 2;\n m + m * n\n }\n fn small() -> u8 { 1 }";
const BODIES: [&str; 3] = [
    "fn big(n: u8) -> u8 { (0..=n).fold(0, |sum, _| sum + n / 2) }",
    "fn big(n: u8) -> u8 { match n >> 1 { 0 => 0, half => half * (n + 1) } }",
    "fn big(n: u8) -> u8 { n.div_euclid(2).wrapping_mul(n.wrapping_add(1)) }",
];

/// Three variants, each with its own model-written `big`, and then `change` made to the first.
fn planned(inventory: &Inventory, change: impl Fn(&mut Body)) -> Plan {
    let item = &inventory.items[0];
    let mut plan = Plan::default();
    for (variant, text) in Variant::all().zip(BODIES) {
        let mut body = Body {
            bypassed: Default::default(),
            changed_helpers: Vec::new(),
            function: Function::parse(text, inventory.edition).unwrap(),
            author: Author {
                origin: Origin::Model,
                source: "m".into(),
            },
            evidence: Evidence::Compared,
            reference: item.fingerprint.clone(),
            forged: false,
            idle: None,
            standard: crate::domain::Standard::Second,
            unrun: Vec::new(),
            features: Vec::new(),
        };
        if variant.index() == 0 {
            change(&mut body);
        }
        plan.variants.insert(variant);
        plan.bodies.insert(Slot::new(&item.id, variant), body);
    }
    plan
}

#[test]
fn only_a_current_body_with_its_own_logic_protects() {
    let inventory = Inventory::of_library(SOURCE, 2024);
    let check = |change: &dyn Fn(&mut Body), origins: &[Origin], expected: (f64, f64)| {
        let plan = planned(&inventory, change);
        let share = shares("demo", &inventory, &plan, origins)[0].share;
        let protected = protection("demo", &inventory, &plan, origins, Cluster::default());
        assert_eq!((share, protected.share), expected);
    };
    let twin = Function::parse(&BODIES[1].replace("half", "h"), inventory.edition).unwrap();
    check(&|_| {}, &[], (0.4, 0.4));
    check(&|body| body.author.origin = Origin::Rules, &[], (0.4, 0.0));
    check(&|body| body.function = twin.clone(), &[], (0.4, 0.0));
    check(&|body| body.idle = Some(Idle::Uncalled), &[], (0.0, 0.0));
    check(
        &|body| body.reference = inventory.items[1].fingerprint.clone(),
        &[],
        (0.0, 0.0),
    );
    check(
        &|body| body.author.origin = Origin::Imported,
        &[Origin::Model],
        (0.0, 0.0),
    );
}

#[test]
fn builds_are_dealt_in_turn_and_too_few_are_named() {
    let inventory = Inventory::of_library(SOURCE, 2024);
    let plan = planned(&inventory, |_| {});
    for (replicas, faults, share) in [(4, 1, 0.4), (5, 1, 0.0), (7, 2, 0.4), (9, 2, 0.0)] {
        let cluster = Cluster {
            replicas: Some(replicas),
            faults: Some(faults),
        };
        let found = protection("demo", &inventory, &plan, &[], cluster);
        assert_eq!(
            (found.share, found.shortage.is_some()),
            (share, share == 0.0)
        );
        assert_eq!(found.exposed[0].1, if share == 0.0 { 4 } else { 1 });
        assert!(found.weighted_share <= found.share);
    }
}

#[test]
fn the_remedy_is_what_holds_the_protected_share_down() {
    let inventory = Inventory::of_library(SOURCE, 2024);
    let remedy = |change: &dyn Fn(&mut Body), origins: &[Origin], replicas, least| {
        let cluster = Cluster {
            replicas: Some(replicas),
            faults: None,
        };
        Remedy::of(
            &inventory,
            &planned(&inventory, change),
            origins,
            cluster,
            least,
        )
    };
    let imported = |body: &mut Body| body.author.origin = Origin::Imported;
    let from_rules = |body: &mut Body| body.author.origin = Origin::Rules;
    let idle = |body: &mut Body| body.idle = Some(Idle::Uncalled);
    assert_eq!(remedy(&|_| {}, &[], 1, 0.4), Remedy::MoreReplicas);
    assert_eq!(remedy(&|_| {}, &[], 5, 0.4), Remedy::MoreVariants(4));
    assert_eq!(
        remedy(&imported, &[Origin::Model], 4, 0.4),
        Remedy::OtherOrigins
    );
    assert_eq!(remedy(&from_rules, &[], 4, 0.4), Remedy::ReplaceRules(1));
    assert_eq!(remedy(&idle, &[], 4, 0.4), Remedy::FillGaps(1));
    assert_eq!(remedy(&idle, &[], 4, 0.9), Remedy::MoreItems);
    assert_eq!(remedy(&|_| {}, &[], 4, 0.5), Remedy::MoreItems);
    assert!(Remedy::MoreVariants(9).help().contains("only 8 variants"));
}

#[test]
fn a_share_is_shown_with_its_weight_and_its_parts() {
    let inventory = Inventory::of_library(SOURCE, 2024);
    let plan = planned(&inventory, |_| {});
    let all = shares("demo", &inventory, &plan, &[]);
    let body = &plan.bodies.values().next().unwrap().function;
    let distance = source::distance(&inventory.items[0].function, body, inventory.edition);
    assert!(distance > 0.0 && distance < 1.0);
    assert_eq!(
        all[0].to_string(),
        format!(
            "demo variant_a: share 40.0% ({} weighted by distance), 4 of 10 code lines in 1 item\n  \
             by origin: model 40.0%\n  by evidence: compared 40.0%",
            percent(0.4 * distance)
        )
    );
    assert_eq!(totals(&all, 40)[0].by_origin[&Origin::Model], 0.1);
    assert_eq!(
        [0.649_99, 0.29, 0.0].map(percent),
        ["64.9%", "29.0%", "0.0%"]
    );
}
