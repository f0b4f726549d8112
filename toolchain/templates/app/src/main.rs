chuchu_runtime::include_module!(kernels);

fn main() -> Result<(), chuchu_runtime::Error> {
    let mut pixels = [0, 100, 200, 250];
    kernels::brighten(&mut pixels, 40)?;
    println!("brightened: {pixels:?}");

    // An overflow is an `Err` that names the line, and the program carries on.
    for a in [[1, 2], [1, i32::MAX]] {
        match kernels::dot(&a, &[3, 4]) {
            Ok(product) => println!("dot product: {product}"),
            Err(error) => println!("no dot product: {error}"),
        }
    }
    Ok(())
}
