use crate::protocol::*;

fn data(form: Form) -> Data {
    let type_name = "T".to_owned();
    Data { type_name, form }
}

fn disagreement() -> Event {
    let disagreement = Disagreement {
        kind: InputKind::Forged,
        digest: u64::MAX,
        class: 5,
        size: 2,
        input: "a = 1\nb = \"é\"".to_owned(),
        reference: String::new(),
        candidate: "result = 12".to_owned(),
        values: Some(Values {
            input: data(Form::List(Order::Set, vec![data(Form::Integer(-1))])),
            reference: None,
            candidate: Some(data(Form::Text(b"\t\n".to_vec()))),
        }),
        story: Some(Story {
            shared: vec!["disk.save(5) -> Ok(())".to_owned()],
            reference: vec!["net.send(3)".to_owned()],
            candidate: Vec::new(),
        }),
        stored: None,
    };
    Event::Found(
        Implementation { item: 3, number: 1 },
        77,
        Finding::Disagreement(disagreement),
    )
}

#[test]
fn messages_come_back_as_they_were_sent() {
    let call = Call {
        item: 1,
        thread: String::new(),
        number: 2,
    };
    let pick = Pick {
        call: call.clone(),
        candidate: 1,
        budget: 5,
        seed: 6,
        hints: Hints::default(),
    };
    for task in [
        Task::Survey,
        Task::Test(Vec::new()),
        Task::Compare(vec![pick], 10, Vec::new()),
    ] {
        let plan = Plan {
            items: 2,
            task,
            constrained: vec![1],
            is_sandboxed: true,
            companies: Vec::new(),
        };
        assert_eq!(Plan::decode(&plan.encode()), Some(plan));
    }
    for event in [disagreement(), Event::Sighted(call, u128::MAX)] {
        assert_eq!(event.encode().lines().count(), 1);
        assert_eq!(Event::decode(&event.encode()), Some(event));
    }
}

#[test]
fn a_line_that_is_cut_short_or_unknown_is_refused() {
    let line = disagreement().encode();
    for (end, _) in line.char_indices().skip(1) {
        let cut = &line[..end];
        assert_eq!(Event::decode(cut), None);
        // Another process may append its own line to the stump.
        assert_eq!(
            Event::decode(&(cut.to_owned() + &Event::Nested(1, 2).encode())),
            None,
            "{cut:?}"
        );
    }
    assert_eq!(Event::decode(&line.replace("Forged", "Novel")), None);
    assert_eq!(
        Event::decode(&Event::Nested(1, 2).encode().replace("Nested", "Novel")),
        None
    );
}
