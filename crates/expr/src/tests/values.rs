use super::*;

#[test]
fn json_keeps_digits_and_order_and_prints_doubles_as_javascript_does() {
    for (source, printed) in [
        ("[18446744073709551615, -9223372036854775808]", "[18446744073709551615,-9223372036854775808]"),
        ("[3.0, -0.0, 2e2, 0.25, 1e22, 2.5e-7, 3e20]", "[3,0,200,0.25,1e+22,2.5e-7,300000000000000000000]"),
        ("1.2345678901234567e18", "1234567890123456800"),
        (r#"{"z": 1, "a": 2, "z": 3, "m": 4, "a": 5}"#, r#"{"z":3,"a":5,"m":4}"#),
        ("\u{feff}{\r\n\"名\": \"\\ud83d\\ude00\\n\"}\r\n", "{\"名\":\"😀\\n\"}"),
    ] {
        let value = json(source);
        assert_eq!(value.to_json(), printed);
        assert_eq!(json(printed), value);
        assert_eq!(Value::from(value.to_serde()), value);
    }
    assert_eq!(serde_json::to_string(&json("[2.0]")).unwrap(), "[2]");
}

#[test]
fn broken_json_is_refused() {
    for source in [&b""[..], b"1 2", b"\"\xff\"", b"1e999"] {
        assert!(Value::parse(source).is_err(), "{source:?}");
    }
}

#[test]
fn nesting_is_counted_from_the_value_itself() {
    let wrapped = |depth: usize| serde_json::from_str::<Vec<Vec<Value>>>(&nested_json(depth + 2));
    assert_eq!(wrapped(100).unwrap()[0][0].depth(), 100);
    assert!(wrapped(101).unwrap_err().to_string().contains("nested more than 100 levels"));
    assert!(Value::parse(nested_json(101).as_bytes()).is_err());
    assert_eq!(Value::parse_stored(nested_json(127).as_bytes()).unwrap().depth(), 127);
    assert!(Value::parse_stored(nested_json(128).as_bytes()).is_err());
}

#[test]
fn large_objects_behave_like_small_ones() {
    let field = |n: usize| (format!("k{}", n % 20_000), Value::from(n));
    let forwards = Value::object((0..40_000).map(field));
    assert_eq!(forwards.as_object().unwrap().len(), 20_000);
    assert_eq!(forwards.as_object().unwrap().iter().nth(7), Some(("k7", &20_007_u64.into())));
    assert_eq!(forwards, Value::object((20_000..40_000).rev().map(field)));
    assert_ne!(forwards, Value::object((20_001..40_001).map(field)));
    assert_eq!(forwards.get("k20000"), None);
}

#[test]
fn size_counts_a_shared_part_each_time_and_saturates() {
    let double = |value: Value, _| Value::array([value.clone(), value]);
    assert!((0..10).fold(Value::from("0123456789"), double).size() > 10 * 1024);
    assert_eq!((0..80).fold(Value::Null, double).size(), usize::MAX);
}

#[test]
fn only_clones_share_an_allocation() {
    for source in ["[1]", "{}", r#""a text too long to be stored inline""#] {
        let value = json(source);
        assert!(value.same_allocation(&value.clone()));
        assert!(!value.same_allocation(&json(source)));
    }
    assert!(json("7").same_allocation(&json("7")));
}

#[test]
fn paths_walk_objects_and_arrays() {
    let order = json(r#"{"lines": [{"sku": "A"}]}"#);
    assert_eq!(order.at_path("lines.0.sku"), Ok(Some(&"A".into())));
    assert_eq!(order.at_path(""), Ok(Some(&order)));
    assert_eq!(order.at_path("lines.1.sku"), Ok(None));
    assert_fails(order.at_path("missing.__proto__"), "denied");
}
