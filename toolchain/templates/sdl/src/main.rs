chuchu_runtime::include_module!(game);

fn main() -> Result<(), chuchu_runtime::Error> {
    let bounces = game::play("{{name}}")?;
    println!("bounces: {bounces}");
    Ok(())
}
